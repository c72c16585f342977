"""Texts to headlines, stage by stage, on any engine."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice, pairwise
from typing import TYPE_CHECKING, TypeVar

from .choosing import Choice
from .headline import Headline
from .options import MAX_BEAM_SIZE, Options
from .rendering import Renderer
from .rules import Rules
from .search import Engine, Lap, ignore_lap, search_batch
from .vocabulary import Vocabulary

if TYPE_CHECKING:
    from .parsing import Parser

BATCH_SIZE = 16  # More would not stay in a CPU's cache.
_BATCH_WORDS = 800  # Bounds the memory that long sentences take.
_READ_AHEAD = 512  # Texts that are sorted by length together.
_BEAM_A_HYPOTHESIS = 3

Item = TypeVar("Item")


def shares(texts: Sequence[Item], most: int) -> list[list[Item]]:
    """Cut texts into equal parts, none of them less than a batch unless it is the only one."""
    count = max(1, min(most, len(texts) // BATCH_SIZE))
    cuts = (len(texts) * part // count for part in range(count + 1))
    return [list(texts[start:end]) for start, end in pairwise(cuts)]


class Pipeline:
    """Parses, batches by length, searches and chooses."""

    def __init__(
        self, parser: "Parser", vocabulary: Vocabulary, engine: Engine, threads: int = 1
    ) -> None:
        self.parser = parser
        self.vocabulary = vocabulary
        self.engine = engine
        self.threads = threads
        self.rules = Rules(vocabulary, parser.language)
        self.renderer = Renderer(vocabulary, parser.language)

    def stream(self, texts: Iterable[str], options: Options) -> Iterator[Headline]:
        """As `run`, in bounded memory."""
        waiting = iter(texts)
        while chunk := list(islice(waiting, _READ_AHEAD)):
            yield from self.run(chunk, options)

    def run(self, texts: Sequence[str], options: Options, lap: Lap = ignore_lap) -> list[Headline]:
        """One headline for each text, in order."""

        def headlines(part: Sequence[str]) -> list[Headline]:
            found = [choice.headline() for choice in self.choose(part, options, lap)]
            lap("rest")
            return found

        if self.threads == 1 or len(parts := shares(texts, self.threads)) == 1:
            return headlines(texts)
        with ThreadPoolExecutor(len(parts)) as pool:
            return [headline for found in pool.map(headlines, parts) for headline in found]

    def choose(self, texts: Sequence[str], options: Options, lap: Lap = ignore_lap) -> list[Choice]:
        """Search for each text until it has its hypotheses, or no search is left to try."""
        options = options.for_language(self.parser.language)
        sentences = self.parser.parse(texts)
        lap("parse")
        choices = [Choice(sentence, self.renderer, options) for sentence in sentences]
        waiting = [choice for choice in choices if choice.wants_more]
        if not (options.max_words or options.max_chars):
            self._search(waiting, options, lap)
        else:
            # A limit leaves alone a headline that fits it anyway.
            self._search(waiting, replace(options, max_words=None, max_chars=None), lap)
            too_long = [choice for choice in waiting if not choice.found]
            for choice in too_long:
                choice.tighten()
            self._search(too_long, options, lap)
        if options.num_hypotheses > 1:
            beam = max(2 * options.beam_size, _BEAM_A_HYPOTHESIS * options.num_hypotheses)
            few = [choice for choice in waiting if choice.found and choice.wants_more]
            self._search(few, replace(options, beam_size=min(beam, MAX_BEAM_SIZE)), lap)
        return choices

    def _search(self, choices: list[Choice], options: Options, lap: Lap) -> None:
        waiting = sorted(choices, key=lambda choice: -len(choice.sentence.words))
        while waiting:
            size = min(BATCH_SIZE, _BATCH_WORDS // len(waiting[0].sentence.words))
            group, waiting = waiting[:size], waiting[size:]
            sentences, sources = [each.sentence for each in group], [each.source for each in group]
            budgets = [each.budget for each in group]
            found = search_batch(self.engine, self.rules, sentences, sources, options, budgets, lap)
            for choice, candidates in zip(group, found, strict=True):
                choice.consider(candidates)
