"""Texts to headlines, stage by stage, on any engine."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .features import Array, Source, collate, encode
from .headline import Headline
from .parsing import Parser, Sentence
from .rendering import render, verbatim
from .rules import Rules
from .search import Engine, Options, start_arrays, words_of
from .vetting import is_sound
from .vocabulary import Vocabulary

BATCH_SIZE = 16  # On a CPU, more only waits longer for the longest headline.
_FEWEST_WORDS_TO_SHORTEN = 4

Candidate = tuple[list[int], float]
Lap = Callable[[str], None]
"""Called with a stage's name as it ends: parse, encode, decode or rest."""


def _ignore(stage: str) -> None:
    pass


class Pipeline:
    """Parses, batches by length, searches and renders."""

    def __init__(self, parser: Parser, vocabulary: Vocabulary, engine: Engine) -> None:
        self.parser = parser
        self.vocabulary = vocabulary
        self.engine = engine
        self.rules = Rules(vocabulary)

    def run(self, texts: Sequence[str], options: Options, lap: Lap = _ignore) -> list[Headline]:
        """One headline for each text, in order."""
        sentences = self.parser.parse(texts)
        lap("parse")
        headlines = {
            index: headline
            for index, sentence in enumerate(sentences)
            if (headline := _already_short(sentence, options))
        }
        waiting = [index for index in range(len(texts)) if index not in headlines]
        waiting.sort(key=lambda index: len(sentences[index].words))
        for first in range(0, len(waiting), BATCH_SIZE):
            indices = waiting[first : first + BATCH_SIZE]
            found = self._search([sentences[index] for index in indices], options, lap)
            headlines.update(zip(indices, found, strict=True))
        lap("rest")
        return [headlines[index] for index in range(len(texts))]

    def _search(self, sentences: list[Sentence], options: Options, lap: Lap) -> Iterator[Headline]:
        sources = [encode(sentence, self.vocabulary) for sentence in sentences]
        batch = collate(sources)
        tables = self.rules.tables(sentences, sources, batch["word_ids"].shape[1])
        start = start_arrays(batch, tables, options)
        lap("rest")
        memory = self.engine.encode(batch, options.beam_size)
        lap("encode")
        best = self.engine.search(memory, start, options.steps)
        lap("decode")
        for row, (sentence, source) in enumerate(zip(sentences, sources, strict=True)):
            candidates = _candidates(best["best_history"][row], best["best_scores"][row])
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


def _candidates(histories: Array, scores: Array) -> Iterator[Candidate]:
    """The finished hypotheses, best first; then, should all be unsound, their beginnings."""
    finished = []
    for history, score in zip(histories, scores.tolist(), strict=True):
        if score > -np.inf:
            finished.append((words_of(history), score))
            yield finished[-1]
    for ids, score in finished:
        yield from ((ids[:length], score) for length in range(len(ids) - 1, 0, -1))


def _already_short(sentence: Sentence, options: Options) -> Headline | None:
    """A text with too few words to choose from is its own headline: the model would invent."""
    if sum(any(map(str.isalpha, word)) for word in sentence.words) >= _FEWEST_WORDS_TO_SHORTEN:
        return None
    text, tokens = verbatim(sentence)
    return Headline(text, 0.0, tokens, sentence.truncated) if options.fits(text) else None
