"""Made-up sentences over a model's own vocabulary, for tracing and for checking its graphs."""

import random
from collections.abc import Sequence

from sba_runtime.features import MAX_BUDGET, Arrays, collate, encode
from sba_runtime.options import Options
from sba_runtime.rules import Rules
from sba_runtime.search import start_arrays
from sba_runtime.sentence import Sentence
from sba_runtime.vocabulary import SPECIAL_WORDS, Vocabulary


def sample_sentence(vocabulary: Vocabulary, length: int, draw: random.Random) -> Sentence:
    """Known, unknown and repeated words under a random tree."""
    known = vocabulary.keys[len(SPECIAL_WORDS) :]
    pool = [*draw.choices(known[:100], k=length), *draw.choices(known, k=length), "Zq1", "Zq2"]
    order = draw.sample(range(length), length)
    heads = [order[0]] * length
    for rank, word in enumerate(order[1:], 1):
        heads[word] = draw.choice(order[:rank])
    return Sentence(
        words=draw.choices(pool, k=length),
        spans=[(0, 0)] * length,
        spaced=[True] * length,
        heads=heads,
        labels=draw.choices(vocabulary.labels or [""], k=length),
    )


def sample_inputs(
    vocabulary: Vocabulary, lengths: Sequence[int], options: Options
) -> tuple[Arrays, Arrays]:
    """A batch with sentences of these lengths, and the start of its search."""
    draw = random.Random(sum(lengths))
    sentences = [sample_sentence(vocabulary, length, draw) for length in lengths]
    sources = [encode(sentence, vocabulary) for sentence in sentences]
    batch = collate(sources, [length % (MAX_BUDGET + 1) for length in lengths])
    tables = Rules(vocabulary).tables(sentences, sources, options)
    return batch, tables | start_arrays(tables, options)
