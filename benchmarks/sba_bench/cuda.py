"""Check the CUDA path against the CPU, and time it beside the plain ways on the same card.

On the device "cpu" this is a rehearsal, whose figures say nothing of a GPU.
"""

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from statistics import median

from sba_runtime.buckets import ROWS, BucketEngine, on_gpu_thread
from sba_runtime.devices import cuda_driver, place_of, prepare_cuda
from sba_runtime.errors import DeviceError
from sba_runtime.opening import in_buckets, open_pipeline
from sba_runtime.options import Options
from sba_runtime.pipeline import Pipeline
from sba_runtime.search import Engine
from sba_runtime.sentence import MAX_WORDS
from sba_train.pairs import Pair

from .figures import Row, figures
from .plain_peer import PlainEngine
from .systems import EAGER, as_system
from .texts import Text, with_new_words
from .timing import Stopwatch, System, count_same, time_in_turns

CPU, FULL, HALF, PLAIN = "cpu", "float32", "float16", "session.run"
LARGE = ROWS[-1]
LEAST_AGREEMENT = 0.995  # Rounding may tip a close call between two headlines.


def open_all(model: Path, device: str) -> dict[str, Pipeline]:
    """The CPU's path first. `eager` is there only if torch can use the card."""
    if device != CPU:
        prepare_cuda(device)
    on_cpu, _ = open_pipeline(model, CPU, threads=1)
    pipelines = {CPU: on_cpu}
    for name in (FULL, HALF):
        pipelines[name] = in_buckets(on_cpu, BucketEngine(model, device, name))
    peers: dict[str, Engine] = {PLAIN: PlainEngine(model, device)}
    if find_spec("torch"):
        from .eager_peer import eager_on_card

        peers |= {EAGER: engine} if (engine := eager_on_card(model, device)) else {}
    for name, peer in peers.items():
        pipelines[name] = Pipeline(on_cpu.parser, on_cpu.vocabulary, peer)
    return pipelines


def mixed_texts(pairs: Sequence[Pair], count: int) -> list[Text]:
    """The sentences, then as many as are missing with new words, and every tenth made longer."""
    own = [pair.source for pair in pairs]
    more = [
        f"{text.rstrip('.')}, and {own[number % len(own)]}" if number % 10 == 0 else text
        for number, text in enumerate(islice(with_new_words(own), max(count - len(own), 0)))
    ]
    return [Text(text, len(text.split())) for text in own + more]


def compare(
    systems: Mapping[str, System], texts: Sequence[Text], pairs: Sequence[Pair]
) -> Iterator[Row]:
    """A row for each system, alone and in large batches. The first gives the right headlines."""
    expected: list[str] = []
    for size in (1, LARGE):
        for name, timings in time_in_turns(systems, texts, min(size, len(texts))).items():
            expected = expected or timings.headlines
            network = list(map(_network_ms, timings.calls))
            row = {"system": name, "batch_size": size, **figures(timings.calls)}
            del row["stage_share"]  # On a GPU, encoding is part of the search.
            row |= {"network_ms": median(network), "network_per_s": 1e3 * len(texts) / sum(network)}
            row["same_headlines"] = count_same(timings.headlines, expected)
            if all(pair.references for pair in pairs):
                from .rouge import Scorer

                row["rouge1"] = Scorer(pairs).rows(timings.headlines[: len(pairs)])[:, 0].mean()
            yield row


def check_agreement(rows: Sequence[Row], sentences: int) -> None:
    """Fail if float32 departs from the CPU. One difference is always allowed, for a tie."""
    agreed = min(row["same_headlines"] for row in rows if row["system"] == FULL)
    if sentences - agreed > max(1, (1 - LEAST_AGREEMENT) * sentences):
        raise DeviceError(f"the devices agree on only {agreed} of {sentences} headlines")


def slowest_new_length(system: System, texts: Sequence[Text]) -> float:
    """Milliseconds of network and search, on a system that has run nothing but its warm-up."""
    words = [word for text in texts[:50] for word in text.source.split() if word.isalpha()]
    calls = []
    for length in range(5, MAX_WORDS + 1):
        calls.append(Stopwatch())
        system([Text(" ".join(words[:length]), length)], calls[-1])
    return max(map(_network_ms, calls))


def memory_growth_mb(pipeline: Pipeline, texts: Sequence[Text], count: int) -> float:
    """On the whole card, in batches of many sizes, after a first thousand."""
    waiting = with_new_words([text.source for text in texts])

    def run(sentences: int) -> None:
        size = 1
        while sentences > 0:
            pipeline.run(list(islice(waiting, size)), Options())
            sentences, size = sentences - size, size * 5 % (LARGE + 9)

    run(1000)
    before = on_gpu_thread(_free_mb)
    run(count)
    return before - on_gpu_thread(_free_mb)


def card_name(device: str) -> str:
    """As the driver has it."""
    name = ctypes.create_string_buffer(256)
    cuda_driver().cuDeviceGetName(name, len(name), place_of(device)[1])
    return name.value.decode()


def measure(model: Path, device: str, pairs: Sequence[Pair], count: int, lifetime: int) -> Row:
    """All that `sba-bench cuda` reports."""
    pipelines = open_all(model, device)
    texts = mixed_texts(pairs, count)
    systems = {name: as_system(each, Options.beam_size) for name, each in pipelines.items()}
    report: Row = {"card": "a rehearsal on the CPU", "sentences": len(texts)}
    report["new_length_ms"] = slowest_new_length(systems[FULL], texts)
    report["rows"] = list(compare(systems, texts, pairs))
    if device != CPU:
        report["card"] = card_name(device)
        report["growth_mb"] = memory_growth_mb(pipelines[FULL], texts, lifetime)
    return report


def _network_ms(call: Stopwatch) -> float:
    stages = call.stages()
    return stages["encode"] + stages["decode"]


def _free_mb() -> float:
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    if code := cuda_driver().cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)):
        raise DeviceError(f"the driver did not tell its free memory (error {code})")
    return free.value / 1e6
