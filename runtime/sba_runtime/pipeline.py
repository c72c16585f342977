"""Texts to headlines, stage by stage, on any engine."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, TypeVar

from .choosing import Choice
from .headline import Headline
from .limits import MAX_BEAM_SIZE, read_ahead, refusal
from .options import Options
from .rendering import Renderer
from .rules import Rules
from .search import BATCH_SIZE, Engine, Lap, ignore_lap, search_batch
from .side_thread import SideThread
from .turns import Turns
from .vocabulary import Vocabulary

if TYPE_CHECKING:
    from .parsing import Parser

_PARSED_AT_ONCE = 32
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
        self._turns = Turns(threads)
        self.rules = Rules(vocabulary, parser.language)
        self.renderer = Renderer(vocabulary, parser.language)

    def stream(self, texts: Iterable[str], options: Options) -> Iterator[Headline]:
        """As `run`, in bounded memory."""
        for chunk in read_ahead(texts):
            yield from self.run(chunk, options)

    def run(self, texts: Sequence[str], options: Options, lap: Lap = ignore_lap) -> list[Headline]:
        """One headline for each text, in order."""

        def headlines(part: Sequence[str]) -> list[Headline]:
            with self._turns.turn() as give_way:
                choices = self._choose(part, options, lap, give_way)
                found = [
                    Headline("", 0.0, (), True, error=reason) if reason else choice.headline()
                    for reason, choice in zip(map(refusal, part), choices, strict=True)
                ]
            lap("rest")
            return found

        if self.threads == 1 or len(parts := shares(texts, self.threads)) == 1:
            return headlines(texts)
        helpers = [(SideThread("sba-batch"), partial(headlines, part)) for part in parts[1:]]
        others = [thread.submit(work) for thread, work in helpers]
        return headlines(parts[0]) + [headline for found in others for headline in found.result()]

    def choose(self, texts: Sequence[str], options: Options) -> list[Choice]:
        """Search for each text until it has its hypotheses, or no search is left to try."""
        with self._turns.turn() as give_way:
            return self._choose(texts, options, ignore_lap, give_way)

    def _choose(
        self, texts: Sequence[str], options: Options, lap: Lap, give_way: Callable[[], None]
    ) -> list[Choice]:
        """A large call gives way between its batches, so that it holds up no small one."""
        options = options.for_language(self.parser.language)
        choices: list[Choice] = []
        for first in range(0, len(texts), _PARSED_AT_ONCE):
            if first:
                give_way()
            some = texts[first : first + _PARSED_AT_ONCE]
            sentences = self.parser.parse(["" if refusal(text) else text for text in some])
            lap("parse")
            choices += (Choice(sentence, self.renderer, options) for sentence in sentences)
            lap("rest")
        search = partial(self._search, lap=lap, give_way=give_way)
        waiting = [choice for choice in choices if choice.wants_more]
        if not (options.max_words or options.max_chars):
            search(waiting, options)
        else:
            # A limit leaves alone a headline that fits it anyway.
            search(waiting, replace(options, max_words=None, max_chars=None))
            too_long = [choice for choice in waiting if not choice.found]
            for choice in too_long:
                choice.tighten()
            search(too_long, options)
        if options.num_hypotheses > 1:
            beam = max(2 * options.beam_size, _BEAM_A_HYPOTHESIS * options.num_hypotheses)
            few = [choice for choice in waiting if choice.found and choice.wants_more]
            search(few, replace(options, beam_size=min(beam, MAX_BEAM_SIZE)))
        return choices

    def _search(
        self, choices: list[Choice], options: Options, lap: Lap, give_way: Callable[[], None]
    ) -> None:
        waiting = sorted(choices, key=lambda choice: -len(choice.sentence.words))
        while waiting:
            size = self.engine.capacity(len(waiting[0].sentence.words), options.beam_size)
            group, waiting = waiting[:size], waiting[size:]
            sentences, sources = [each.sentence for each in group], [each.source for each in group]
            budgets = [each.budget for each in group]
            found = search_batch(self.engine, self.rules, sentences, sources, options, budgets, lap)
            for choice, candidates in zip(group, found, strict=True):
                choice.consider(candidates)
            if waiting:
                give_way()
