"""Time pipelines stage by stage, taking turns so that all meet the same machine."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sba_runtime.errors import InputError
from sba_runtime.pipeline import Pipeline
from sba_runtime.reading import read_lines, read_records
from sba_runtime.search import Options

STAGES = ("parse", "encode", "decode", "rest")
TOTAL = "total"
SENTENCES = Path(__file__).parent / "sentences.txt"
_TURN = 25  # Sentences that a system gets before the next has its turn.
_WARM_UP = [
    "Officials " + "in the northern province " * repeats + "said the road would reopen on Friday."
    for repeats in range(10)
]


@dataclass
class Timings:
    """One system's milliseconds for each sentence, by stage, and what it wrote."""

    stages: dict[str, list[float]] = field(
        default_factory=lambda: {stage: [] for stage in (*STAGES, TOTAL)}
    )
    headlines: list[str] = field(default_factory=list)

    def percentile(self, stage: str, rank: float) -> float:
        """In milliseconds."""
        return float(np.percentile(self.stages[stage], rank))


def read_sentences(path: Path, encoding: str) -> list[str]:
    """The lines of a text file, or the `source` fields of JSON Lines; blank ones are left out."""
    if ".jsonl" in path.suffixes:
        texts = [str(record.get("source") or "") for _, record in read_records(path, encoding)]
    else:
        texts = list(read_lines(path, encoding))
    if not (texts := [text for text in texts if text.strip()]):
        raise InputError(f"{path} has no sentences")
    return texts


def time_in_turns(
    systems: Mapping[str, Pipeline], texts: Sequence[str], options: Options
) -> dict[str, Timings]:
    """Give each system every text once, one at a time, after a warm-up on other texts."""
    for pipeline in systems.values():
        for text in _WARM_UP:
            pipeline.run([text], options)
    results = {name: Timings() for name in systems}
    for first in range(0, len(texts), _TURN):
        for name, pipeline in systems.items():
            for text in texts[first : first + _TURN]:
                _time_one(pipeline, text, options, results[name])
    return results


def _time_one(pipeline: Pipeline, text: str, options: Options, into: Timings) -> None:
    laps: list[tuple[str, float]] = []
    start = previous = time.perf_counter()
    (headline,) = pipeline.run(
        [text], options, lambda name: laps.append((name, time.perf_counter()))
    )
    spent = dict.fromkeys(STAGES, 0.0) | {TOTAL: time.perf_counter() - start}
    for stage, moment in laps:
        spent[stage] += moment - previous
        previous = moment
    for stage, seconds in spent.items():
        into.stages[stage].append(1000 * seconds)
    into.headlines.append(headline.text)


def table(results: Mapping[str, Timings]) -> str:
    """p50 and p99 of each stage, one pair of columns for each system."""
    lines = [
        f"{'':<8}" + "".join(f"{name:>22}" for name in results),
        f"{'ms':<8}" + f"{'p50':>14}{'p99':>8}" * len(results),
    ]
    for stage in (*STAGES, TOTAL):
        cells = (
            f"{timings.percentile(stage, 50):>14.2f}{timings.percentile(stage, 99):>8.2f}"
            for timings in results.values()
        )
        lines.append(f"{stage:<8}{''.join(cells)}")
    return "\n".join(lines)


def same_headlines(results: Mapping[str, Timings]) -> int:
    """For how many texts all systems wrote the same."""
    rows = zip(*(timings.headlines for timings in results.values()), strict=True)
    return sum(len(set(row)) == 1 for row in rows)
