"""Time `sba-run` on large files: on one core, on several, and on a file ten times as long."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice

from .figures import Row
from .processes import sba_run, watch
from .systems import Bench
from .texts import write_lines
from .timing import count_same

LONGER = 10


def measure(bench: Bench, sentences: Sequence[str], lines: int, threads: int) -> Iterator[Row]:
    """One row for each run. Sentences come round again if there are too few."""
    path = bench.scratch / "input.txt"
    expected: Sequence[bytes] = ()
    for count, cores in ((lines, 1), (lines, threads), (LONGER * lines, threads)):
        write_lines(path, islice(cycle(sentences), count))
        run = watch(
            sba_run(path, "--model", bench.model, "--device", bench.device, "--threads", cores)
        )
        expected = expected or run.output
        yield {
            "lines": count,
            "distinct": min(count, len(sentences)),
            "threads": cores,
            "seconds": run.seconds,
            "sentences_per_s": count / run.seconds,
            "peak_memory_mb": run.peak_mb,
            "with_workers_mb": run.peak_with_workers_mb,
            "same_headlines": count_same(expected, run.output[:lines]),
        }
