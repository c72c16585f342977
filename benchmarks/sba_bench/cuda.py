"""Check CUDA against the CPU, and time both."""

from collections.abc import Callable, Mapping, Sequence

from sba_runtime.errors import DeviceError
from sba_runtime.pipeline import BATCH_SIZE

from .figures import Row, figures
from .tables import table
from .texts import Text
from .timing import System, count_same, time_in_turns

_LEAST_AGREEMENT = 0.995  # Rounding may tip a close call between two headlines.


def check(systems: Mapping[str, System], texts: Sequence[Text], say: Callable[[str], None]) -> None:
    """Compare each system with the first, on single sentences and in batches."""
    rows: list[Row] = []
    expected: list[str] = []
    for size in (1, BATCH_SIZE):
        for name, timings in time_in_turns(systems, texts, size).items():
            expected = expected or timings.headlines
            same = count_same(timings.headlines, expected)
            row = {"system": name, "batch_size": size, "same_headlines": same}
            rows.append(row | figures(timings.calls))
    say(f"{len(texts)} sentences\n{table(rows)}")
    agreed = min(row["same_headlines"] for row in rows)
    if len(texts) - agreed > max(1, (1 - _LEAST_AGREEMENT) * len(texts)):
        raise DeviceError(f"the devices agree on only {agreed} of {len(texts)} headlines")
