"""Reduce timings to the figures that are reported."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np

from sba_runtime.sentence import MAX_WORDS

from .texts import Text
from .timing import STAGES, Stopwatch, Timings

Row = dict[str, Any]
_LENGTH_EDGES = (0, 20, 30, 40, 60, MAX_WORDS)


def figures(calls: Sequence[Stopwatch]) -> Row:
    """Percentiles of a call with a full batch, the rate, and where the time went."""
    totals = np.array([call.total for call in calls])
    sizes = np.array([call.sentences for call in calls])
    sentences, full = int(sizes.sum()), sizes == sizes.max()
    steps = [count for call in calls for count in call.steps]
    row: Row = {f"p{rank}_ms": float(np.percentile(totals[full], rank)) for rank in (50, 90, 99)}
    row |= {"sentences": sentences, "sentences_per_s": 1000 * sentences / float(totals.sum())}
    if steps and sizes.max() == 1:
        row["mean_steps"] = fmean(steps)
    if (stages := [call.stages() for call in calls])[0]:
        spent = {name: np.array([times[name] for times in stages]) for name in STAGES}
        whole = sum(times.sum() for times in spent.values())
        row["stage_share"] = {name: float(spent[name].sum() / whole) for name in STAGES}
        if sizes.max() == 1:
            row["p50_without_parser_ms"] = float(np.median(totals - spent["parse"]))
    return row


def by_length(results: Mapping[str, Timings], texts: Sequence[Text]) -> Iterator[Row]:
    """The figures of one-sentence calls, for each range of source lengths that occurs."""
    for low, high in pairwise(_LENGTH_EDGES):
        for name, timings in results.items():
            timed = zip(timings.calls, texts, strict=True)
            if calls := [call for call, text in timed if low < text.length <= high]:
                yield {"system": name, "length": f"{low + 1}-{high}", **figures(calls)}
