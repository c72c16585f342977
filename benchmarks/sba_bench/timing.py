"""Time systems stage by stage, taking turns so that all meet the same machine."""

import gc
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice

from .texts import Text

STAGES = ("parse", "encode", "decode", "rest")
_TURN = 32  # Sentences that a system gets before the next has its turn.
_WARM_UP = [
    Text("Officials " + "in the northern province " * count + "shut the road.", 5 + 4 * count)
    for count in range(12)
]


class Stopwatch:
    """Times one call. Each thread's laps count from its own previous one."""

    def __init__(self, sentences: int = 1) -> None:
        self.sentences = sentences
        self.steps: list[int] = []
        self._laps: list[tuple[str, int, float]] = []
        self._start = self._end = time.perf_counter()

    def lap(self, stage: str) -> None:
        """Note that a stage has just ended."""
        self._laps.append((stage, threading.get_ident(), time.perf_counter()))

    def stop(self) -> None:
        """Note that the call has returned."""
        self._end = time.perf_counter()

    @property
    def total(self) -> float:
        """In milliseconds."""
        return 1000 * (self._end - self._start)

    def stages(self) -> dict[str, float]:
        """Milliseconds in each stage, summed over threads; empty for a system without stages."""
        spent = dict.fromkeys(STAGES if self._laps else (), 0.0)
        latest: dict[int, float] = {}
        for stage, thread, moment in self._laps:
            spent[stage] += 1000 * (moment - latest.get(thread, self._start))
            latest[thread] = moment
        return spent


System = Callable[[Sequence[Text], Stopwatch], list[str]]
"""Writes a headline for each text, or none at all if its output means nothing."""


@dataclass
class Timings:
    """One system's calls, in order, and what it wrote."""

    calls: list[Stopwatch] = field(default_factory=list)
    headlines: list[str] = field(default_factory=list)


def in_batches(texts: Sequence[Text], size: int) -> list[Sequence[Text]]:
    """Consecutive batches."""
    return [texts[first : first + size] for first in range(0, len(texts), size)]


def time_in_turns(
    systems: Mapping[str, System],
    texts: Sequence[Text],
    batch_size: int,
    advance: Callable[[int], object] = lambda count: None,
) -> dict[str, Timings]:
    """Give each system every text once, after a warm-up on other texts."""
    warm_up = list(islice(cycle(_WARM_UP), max(len(_WARM_UP), batch_size)))
    for system in systems.values():
        for batch in in_batches(warm_up, batch_size):
            system(batch, Stopwatch())
    gc.collect()  # Or what loading left behind would be charged to whichever system ran into it.
    results = {name: Timings() for name in systems}
    for turn in in_batches(texts, batch_size * max(1, _TURN // batch_size)):
        for name, system in systems.items():
            for batch in in_batches(turn, batch_size):
                watch = Stopwatch(len(batch))
                headlines = system(batch, watch)
                watch.stop()
                results[name].calls.append(watch)
                results[name].headlines += headlines
        advance(len(turn))
    return results


def count_same(first: Sequence[object], second: Sequence[object]) -> int:
    """At how many places two outputs agree."""
    return sum(one == other for one, other in zip(first, second, strict=True))
