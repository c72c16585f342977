"""Time `sba-run` on large files: on one core, on several, and on a file ten times as long."""

from collections.abc import Iterator, Sequence
from itertools import chain, cycle, islice

from .figures import Row
from .processes import sba_run, watch
from .systems import Bench
from .texts import write_lines
from .timing import count_same

LONGER = 10
_SYLLABLES = str.maketrans(
    dict(zip("0123456789", "ba de fi go ku la me ni po ru".split(), strict=True))
)


def measure(bench: Bench, sentences: Sequence[str], lines: int, threads: int) -> Iterator[Row]:
    """One row for each run."""
    path = bench.scratch / "input.txt"
    expected: Sequence[bytes] = ()
    for count, cores in ((lines, 1), (lines, threads), (LONGER * lines, threads)):
        write_lines(path, islice(_endless(sentences), count))
        run = watch(
            sba_run(path, "--model", bench.model, "--device", bench.device, "--threads", cores)
        )
        expected = expected or run.output
        yield {
            "lines": count,
            "threads": cores,
            "seconds": run.seconds,
            "sentences_per_s": count / run.seconds,
            "peak_memory_mb": run.peak_mb,
            "with_workers_mb": run.peak_with_workers_mb,
            "same_headlines": count_same(expected, run.output[:lines]),
        }


def _endless(sentences: Sequence[str]) -> Iterator[str]:
    """A sentence that comes round again gets an invented byline: real text has new words too."""
    again = enumerate(cycle(sentences))
    signed = (f"{text} ({str(n).translate(_SYLLABLES).title()})" for n, text in again)
    return chain(sentences, signed)
