"""Draw a latency report."""

from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from .figures import Row
from .systems import EAGER, FLAN, OURS, TRANSFORMER, Setting

_STYLES = {
    OURS: ("sba", "#0072b2", "o"),
    EAGER: ("same weights, eager PyTorch", "#e69f00", "s"),
    FLAN: ("flan-t5-small, CTranslate2", "#009e73", "^"),
    TRANSFORMER: ("equal-size Transformer, CTranslate2", "#777777", "D"),
}
_AXIS_NAMES = {
    "batch_size": "batch size",
    "beam_size": "beam width",
    "threads": "threads",
    "length": "source length, words and marks",
    "p50_ms": "p50, ms",
    "sentences_per_s": "sentences a second",
}


def draw_sweeps(report: Mapping[str, Any], file: BinaryIO) -> None:
    """A panel for each thing that was varied."""
    rows = report["rows"]
    widest = max(rows, key=lambda row: row["batch_size"])
    panels = [
        (report.get("by_length", []), "length", "p50_ms"),
        (_varying(rows, rows[0], "beam_size"), "beam_size", "p50_ms"),
        (_varying(rows, rows[0], "batch_size"), "batch_size", "sentences_per_s"),
        (_varying(rows, widest, "threads"), "threads", "sentences_per_s"),
    ]
    panels = [panel for panel in panels if panel[0]]
    figure = Figure(figsize=(3.2 * len(panels), 4), layout="constrained")
    grid = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (points, x, y) in zip(grid, panels, strict=True):
        for name, (label, colour, marker) in _STYLES.items():
            if own := [row for row in points if row["system"] == name]:
                places, values = [str(row[x]) for row in own], [row[y] for row in own]
                axes.plot(places, values, label=label, color=colour, marker=marker)
        axes.set(xlabel=_AXIS_NAMES[x], ylabel=_AXIS_NAMES[y], yscale="log")
        _tidy(axes, axes.yaxis)
    grid[-1].set_xlabel(f"threads, in batches of {widest['batch_size']}")
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.savefig(file, format="png", dpi=110)


def draw_quality(report: Mapping[str, Any], file: BinaryIO) -> None:
    """ROUGE-1 against latency, with a point for each beam width."""
    first = report["rows"][0]
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for row in _varying(report["rows"], first, "beam_size"):
        label, colour, marker = _STYLES[row["system"]]
        main = row["beam_size"] == first["beam_size"]
        if "rouge1" in row:
            point = row["p50_ms"], row["rouge1"]
            style: dict[str, Any] = {"label": label} if main else {"markerfacecolor": "none"}
            axes.plot(*point, marker=marker, color=colour, linestyle="none", **style)
            axes.annotate(
                str(row["beam_size"]), point, (0, 6), textcoords="offset points", ha="center"
            )
        elif main:
            axes.axvline(row["p50_ms"], color=colour, linestyle=":", label=f"{label} (untrained)")
    axes.set(xlabel="p50, ms (numbers are beam widths)", ylabel="ROUGE-1", xscale="log")
    axes.margins(0.08, 0.15)
    _tidy(axes, axes.xaxis)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(file, format="png", dpi=110)


def _varying(rows: Sequence[Row], like: Row, key: str) -> list[Row]:
    """The rows whose setting differs from another's in `key` alone."""
    fixed = [name for name in Setting._fields if name != key]
    alike = (row for row in rows if all(row[name] == like[name] for name in fixed))
    return sorted(alike, key=lambda row: row[key])


def _tidy(axes: Axes, logarithmic: Any) -> None:
    logarithmic.set_major_locator(LogLocator(subs=(1, 2, 5)))
    logarithmic.set_major_formatter(FormatStrFormatter("%g"))
    logarithmic.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
