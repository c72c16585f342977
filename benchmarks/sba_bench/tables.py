"""Reports as text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .figures import Row
from .timing import STAGES

# A figure's heading and format, in the order of the columns.
_COLUMNS = {
    "measure": ("", ""),
    "system": ("system", ""),
    "lines": ("lines", ""),
    "callers": ("callers", ""),
    "length": ("length", ""),
    "batch_size": ("batch", ""),
    "beam_size": ("beam", ""),
    "threads": ("threads", ""),
    "seconds": ("seconds", ".1f"),
    "p50_ms": ("p50 ms", ".2f"),
    "p90_ms": ("p90 ms", ".2f"),
    "p99_ms": ("p99 ms", ".2f"),
    "sentences_per_s": ("per s", ".0f"),
    "network_ms": ("network ms", ".2f"),
    "network_per_s": ("network per s", ".0f"),
    "mean_steps": ("steps", ".1f"),
    **{stage: (stage, ".0%") for stage in STAGES},
    "cold_start_s": ("start s", ".1f"),
    "peak_memory_mb": ("peak MB", ".0f"),
    "memory_mb": ("MB", ".1f"),
    "growth_mb": ("growth", ".1f"),
    "with_workers_mb": ("with workers", ".0f"),
    "same_headlines": ("same", ""),
    "rouge1": ("ROUGE-1", ".2f"),
    "value": ("measured", ".2f"),
    "target": ("target", ""),
    "verdict": ("", ""),
}


def table(rows: Sequence[Row]) -> str:
    """A column for each figure that some row has."""
    rows = [row | row.get("stage_share", {}) for row in rows]
    columns = [
        [heading, *(format(row[key], style) if key in row else "" for row in rows)]
        for key, (heading, style) in _COLUMNS.items()
        if any(key in row for row in rows)
    ]
    aligned = (
        [(cell.rjust if index else cell.ljust)(max(map(len, cells))) for cell in cells]
        for index, cells in enumerate(columns)
    )
    return "\n".join("  ".join(line).rstrip() for line in zip(*aligned, strict=True))


def targets_table(checks: Sequence[Row]) -> str:
    """Each target beside what was measured."""
    rows = [check | {"verdict": "met" if check["met"] else "MISSED"} for check in checks]
    return f"Targets, set for the built-in model\n{table(rows)}"


def latency_text(report: Mapping[str, Any]) -> str:
    """All that `sba-bench latency` prints."""
    return "\n\n".join(_paragraphs(report))


def _paragraphs(report: Mapping[str, Any]) -> Iterator[str]:
    machine = ", ".join(f"{name} {value}" for name, value in report["machine"].items())
    yield (
        f"{machine}\n{report['sentences']} sentences of {report['mean_length']:.0f} words and "
        f"marks; sba on {report['device']}, peers on cpu; percentiles are of a whole call"
    )
    yield table(report["rows"])
    if report.get("by_length"):
        yield f"One sentence, by its length in words and marks\n{table(report['by_length'])}"
    yield f"{report['same_trees']} of {report['sentences']} trees are those of stock spaCy."
    cold = report["cold_start"]
    yield (
        f"Cold start: sba-run takes {cold['sba_run_s']:.2f} s for one line; importing spaCy and "
        f"ONNX Runtime takes {cold['imports_s']:.2f} s."
    )
    if floor := report.get("floor"):
        mean = 1000 / report["rows"][0]["sentences_per_s"]
        yield (
            f"Floor: {floor['million_operations']:.0f} million operations at "
            f"{floor['billion_operations_per_s']:.0f} billion a second, and "
            f"{floor['megabytes']:.1f} MB at {floor['gigabytes_per_s']:.0f} GB/s, need "
            f"{floor['ms']:.2f} ms. The mean sentence takes {mean / floor['ms']:.1f} times that."
        )
    if report["targets"]:
        yield targets_table(report["targets"])
    for peer, reason in report["not_timed"].items():
        yield f"{peer} was not timed: {reason}"


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Columns of text, each as wide as it needs."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
