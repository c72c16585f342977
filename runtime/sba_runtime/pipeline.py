"""Texts to headlines, stage by stage, on any engine."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .features import collate, encode
from .headline import Headline
from .parsing import Parser, Sentence
from .rendering import render, verbatim
from .rules import Rules
from .search import Engine, Options, start_arrays, words_of
from .vocabulary import Vocabulary

BATCH_SIZE = 32
_FEWEST_WORDS_TO_SHORTEN = 4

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
            score = best["best_scores"][row, 0]
            if score == -np.inf:  # No word fits the limits.
                yield Headline("", 0.0, (), sentence.truncated)
                continue
            ids = words_of(best["best_history"][row, 0])
            text, tokens = render(
                ids, sentence, source.copy_ids, self.vocabulary, self.parser.uses_spaces
            )
            yield Headline(text, float(score), tokens, sentence.truncated)


def _already_short(sentence: Sentence, options: Options) -> Headline | None:
    """A text with too few words to choose from is its own headline: the model would invent."""
    if sum(any(map(str.isalpha, word)) for word in sentence.words) >= _FEWEST_WORDS_TO_SHORTEN:
        return None
    text, tokens = verbatim(sentence)
    limits = ((len(text.split()), options.max_words), (len(text), options.max_chars))
    if any(limit is not None and size > limit for size, limit in limits):
        return None
    return Headline(text, 0.0, tokens, sentence.truncated)
