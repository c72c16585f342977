"""Which words a model may write by itself, in a script whose names have no capitals."""

from collections import Counter
from collections.abc import Callable

from sba_runtime.parsing import Parser
from sba_runtime.rendering import verbatim
from sba_runtime.spelling import lookup_key

from .corpus import Corpus

_TAGGED_SOURCES = 2_000
_ONLY_COPIED = frozenset({"PROPN", "NUM", ""})
_MOST_DOUBT = 0.2


def free_words(corpus: Corpus, pipeline: str | None) -> Callable[[str], bool]:
    """Marks, and the keys that the pipeline takes for no name, number or negation.

    Without a tagger, every word must be copied.
    """
    seen: Counter[str] = Counter()
    doubted: Counter[str] = Counter()
    if pipeline:
        nlp = Parser.load(pipeline, trusted=True).nlp
        sample = corpus.main[:: -(-len(corpus.main) // _TAGGED_SOURCES)]
        texts = (verbatim(pair.sentence).text for pair in corpus.pairs(sample))
        for doc in nlp.pipe(texts, batch_size=64):
            for token in doc:
                seen[key := lookup_key(token.text)] += 1
                doubted[key] += bool(
                    token.pos_ in _ONLY_COPIED or token.ent_type or token.dep_ == "neg"
                )
    return lambda key: doubted[key] < _MOST_DOUBT * seen[key] or not any(map(str.isalnum, key))
