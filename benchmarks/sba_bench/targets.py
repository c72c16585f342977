"""The project's speed and memory targets, which are set for the built-in model."""

from collections.abc import Mapping, Sequence
from typing import Any

from . import cuda
from .figures import Row
from .systems import EAGER, FLAN, OURS, TRANSFORMER, Setting

_ONE_SENTENCE = {EAGER: 5, FLAN: 30, TRANSFORMER: 1.3}
_WITHOUT_PARSER = {TRANSFORMER: 2}
_BATCHES = {FLAN: 15, TRANSFORMER: 1.3}
_BATCH = Setting(batch_size=32)
_TAIL = 2.5
_COLD_START = 1.5
_MEMORY_MB = 250
_IDLE_CPU_PERCENT = 0.5  # None, within the clock's resolution.
_TWO_CORES = 1.7
_MEMORY_GROWTH = 1.05
_LIFETIME_GROWTH_MB = 10
_GATHERED_CALLERS, _GATHERED_SHARE = 32, 0.8


def latency_targets(report: Mapping[str, Any]) -> list[Row]:
    """Each target that the report's settings and peers allow to be checked."""
    single, batched = (
        {row["system"]: row for row in report["rows"] if setting._asdict().items() <= row.items()}
        for setting in (Setting(), _BATCH)
    )
    checks = []
    for label, figure, bounds in (
        ("one sentence", "p50_ms", _ONE_SENTENCE),
        ("without our parser", "p50_without_parser_ms", _WITHOUT_PARSER),
    ):
        checks += [
            _at_least(
                f"{label}, times as fast as {peer}",
                single[peer]["p50_ms"] / single[OURS][figure],
                bound,
            )
            for peer, bound in bounds.items()
            if peer in single
        ]
    checks += [
        _at_least(
            f"batches of {_BATCH.batch_size}, times as fast as {peer}",
            batched[OURS]["sentences_per_s"] / batched[peer]["sentences_per_s"],
            bound,
        )
        for peer, bound in _BATCHES.items()
        if peer in batched
    ]
    if ours := single.get(OURS):
        checks.append(_at_most("p99 over p50", ours["p99_ms"] / ours["p50_ms"], _TAIL))
    cold = report["cold_start"]
    own = [row for row in report["rows"] if row["system"] == OURS]
    return [
        *checks,
        _at_most("cold start over the imports", cold["sba_run_s"] / cold["imports_s"], _COLD_START),
        _at_most("peak memory, MB", max(row["peak_memory_mb"] for row in own), _MEMORY_MB),
        _at_most("idle CPU, %", 100 * max(row["idle_cpu_share"] for row in own), _IDLE_CPU_PERCENT),
    ]


def bulk_targets(one_core: Row, shared: Row, longer: Row) -> list[Row]:
    """The targets for `sba-run` on a large file."""
    growth = longer["with_workers_mb"] / shared["with_workers_mb"]
    checks = [
        _at_most("memory with workers, longer file over shorter", growth, _MEMORY_GROWTH),
        _at_most("peak memory of one process, MB", longer["peak_memory_mb"], _MEMORY_MB),
    ]
    if shared["threads"] == 2:
        speed_up = one_core["seconds"] / shared["seconds"]
        checks.insert(0, _at_least("two cores, times as fast as one", speed_up, _TWO_CORES))
    return checks


def service_targets(rows: Sequence[Row]) -> list[Row]:
    """The target for `asummarize`, if it was timed with as many callers as that names."""
    rates = {(row["system"], row["callers"]): row["sentences_per_s"] for row in rows}
    if not (gathered := rates.get(("asummarize", _GATHERED_CALLERS))):
        return []
    measure = f"asummarize with {_GATHERED_CALLERS} callers, over summarize_batch"
    return [_at_least(measure, gathered / rates["summarize_batch", 1], _GATHERED_SHARE)]


def memory_targets(last: Row) -> list[Row]:
    """The target for a long-lived `Summarizer`."""
    return [_at_most("growth, MB", last["growth_mb"], _LIFETIME_GROWTH_MB)]


def cuda_targets(report: Mapping[str, Any]) -> list[Row]:
    """The targets for a GPU, which are set for an H100. Times are of the network and search."""
    alone, large = (
        {row["system"]: row for row in report["rows"] if row["batch_size"] == size}
        for size in (1, cuda.LARGE)
    )
    ours, batched = alone[cuda.FULL], large[cuda.FULL]
    same = min(ours["same_headlines"], batched["same_headlines"]) / report["sentences"]
    checks = [
        _at_least("headlines equal to the CPU's, %", 100 * same, 100 * cuda.LEAST_AGREEMENT),
        _at_most("one sentence, ms", ours["network_ms"], 1),
        _at_least("large batches, sentences a second", batched["network_per_s"], 50_000),
        _at_most("slowest new length over p50", report["new_length_ms"] / ours["network_ms"], 2),
    ]
    for peer, bound in ((cuda.PLAIN, 2), (EAGER, 5)):
        if peer in alone:
            ratio = alone[peer]["network_ms"] / ours["network_ms"]
            checks.append(_at_least(f"one sentence, times as fast as {peer}", ratio, bound))
    if EAGER in large:
        ratio = batched["network_per_s"] / large[EAGER]["network_per_s"]
        checks.append(_at_least(f"large batches, times as fast as {EAGER}", ratio, 2))
    if "rouge1" in ours:
        gap = max(abs(rows[cuda.HALF]["rouge1"] - ours["rouge1"]) for rows in (alone, large))
        checks.append(_at_most("float16, ROUGE-1 from float32", gap, 0.1))
    if "growth_mb" in report:
        checks.append(_at_most("growth of GPU memory, MB", report["growth_mb"], 0))
    return checks


def _at_least(measure: str, value: float, bound: float) -> Row:
    return {"measure": measure, "value": value, "target": f">= {bound}", "met": value >= bound}


def _at_most(measure: str, value: float, bound: float) -> Row:
    return {"measure": measure, "value": value, "target": f"<= {bound}", "met": value <= bound}
