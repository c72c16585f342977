"""Check CUDA against the CPU, and time both."""

import time
from collections.abc import Callable, Mapping, Sequence

from sba_runtime.errors import DeviceError
from sba_runtime.pipeline import BATCH_SIZE, Pipeline
from sba_runtime.search import Options

from .timing import same_headlines, table, time_in_turns

_LEAST_AGREEMENT = 0.995  # Rounding may tip a close call between two headlines.


def check(
    systems: Mapping[str, Pipeline], texts: Sequence[str], say: Callable[[str], None]
) -> None:
    """Compare each system with the first, on single sentences and in batches."""
    results = time_in_turns(systems, texts, Options())
    say(table(results))
    agreed = [same_headlines(results)]
    say(f"one at a time: {agreed[0]} of {len(texts)} headlines are the same")
    expected = next(iter(results.values())).headlines
    for name, pipeline in systems.items():
        start = time.perf_counter()
        headlines = pipeline.run(texts, Options())
        rate = len(texts) / (time.perf_counter() - start)
        agreed.append(sum(got.text == text for got, text in zip(headlines, expected, strict=True)))
        say(
            f"batches of {BATCH_SIZE} on {name}: {rate:.0f} sentences a second, "
            f"{agreed[-1]} of {len(texts)} headlines are the same"
        )
    if len(texts) - min(agreed) > max(1, (1 - _LEAST_AGREEMENT) * len(texts)):
        raise DeviceError(f"the devices agree on only {min(agreed)} of {len(texts)} headlines")
