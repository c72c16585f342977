"""Texts to headlines, stage by stage, on any engine."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from .features import Source, collate, encode
from .headline import Headline
from .rendering import render, verbatim
from .rules import Rules
from .search import Candidate, Engine, Options, finished
from .sentence import Sentence
from .vetting import is_sound
from .vocabulary import Vocabulary

if TYPE_CHECKING:
    from .parsing import Parser

BATCH_SIZE = 16  # More would not stay in a CPU's cache.
_BATCH_WORDS = 800  # Bounds the memory that long sentences take.
_FEWEST_WORDS_TO_SHORTEN = 4

Lap = Callable[[str], None]
"""Called with a stage's name as it ends: parse, encode, decode or rest."""


def _ignore(stage: str) -> None:
    pass


def shares(texts: Sequence[str], most: int) -> list[list[str]]:
    """Cut texts into equal parts, none of them less than a batch unless it is the only one."""
    count = max(1, min(most, len(texts) // BATCH_SIZE))
    cuts = (len(texts) * part // count for part in range(count + 1))
    return [list(texts[start:end]) for start, end in pairwise(cuts)]


class Pipeline:
    """Parses, batches by length, searches and renders."""

    def __init__(
        self, parser: "Parser", vocabulary: Vocabulary, engine: Engine, threads: int = 1
    ) -> None:
        self.parser = parser
        self.vocabulary = vocabulary
        self.engine = engine
        self.threads = threads
        self.rules = Rules(vocabulary)

    def run(self, texts: Sequence[str], options: Options, lap: Lap = _ignore) -> list[Headline]:
        """One headline for each text, in order."""
        if self.threads == 1 or len(parts := shares(texts, self.threads)) == 1:
            return self._run(texts, options, lap)
        with ThreadPoolExecutor(len(parts)) as pool:
            found = pool.map(lambda part: self._run(part, options, lap), parts)
            return [headline for headlines in found for headline in headlines]

    def _run(self, texts: Sequence[str], options: Options, lap: Lap) -> list[Headline]:
        sentences = self.parser.parse(texts)
        lap("parse")
        headlines = {
            index: headline
            for index, sentence in enumerate(sentences)
            if (headline := _already_short(sentence, options))
        }
        waiting = [index for index in range(len(texts)) if index not in headlines]
        waiting.sort(key=lambda index: -len(sentences[index].words))
        while waiting:
            size = min(BATCH_SIZE, _BATCH_WORDS // len(sentences[waiting[0]].words))
            indices, waiting = waiting[:size], waiting[size:]
            found = self._search([sentences[index] for index in indices], options, lap)
            headlines.update(zip(indices, found, strict=True))
        lap("rest")
        return [headlines[index] for index in range(len(texts))]

    def _search(self, sentences: list[Sentence], options: Options, lap: Lap) -> Iterator[Headline]:
        sources = [encode(sentence, self.vocabulary) for sentence in sentences]
        batch = collate(sources)
        tables = self.rules.tables(sentences, sources, options.beam_size)
        lap("rest")
        memory = self.engine.encode(batch, options)
        lap("encode")
        result = self.engine.search(memory, tables, options)
        lap("decode")
        for row, (sentence, source) in enumerate(zip(sentences, sources, strict=True)):
            candidates = finished(result, row, self.vocabulary.id_count)
            yield self._first_sound(candidates, sentence, source, options)

    def _first_sound(
        self, candidates: Iterator[Candidate], sentence: Sentence, source: Source, options: Options
    ) -> Headline:
        for ids, score in candidates:
            text, tokens = render(
                ids, sentence, source.copy_ids, self.vocabulary, self.parser.uses_spaces
            )
            if options.fits(text) and is_sound(tokens, sentence):
                return Headline(text, score, tokens, sentence.truncated)
        return Headline("", 0.0, (), sentence.truncated)  # Nothing is sound and within limits.


def _already_short(sentence: Sentence, options: Options) -> Headline | None:
    """A text with too few words to choose from is its own headline: the model would invent."""
    lettered = (word for word in sentence.words if any(map(str.isalpha, word)))
    if any(islice(lettered, _FEWEST_WORDS_TO_SHORTEN - 1, None)):
        return None
    text, tokens = verbatim(sentence)
    return Headline(text, 0.0, tokens, sentence.truncated) if options.fits(text) else None
