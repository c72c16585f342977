"""Write a latency report's files."""

import json
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from sba_runtime.files import replacing

from .chart import draw_quality, draw_sweeps


def save(report: Mapping[str, Any], folder: Path) -> Iterator[Path]:
    """Name each file by the time, so that earlier runs are kept."""
    stem = time.strftime("%Y%m%d-%H%M%S")
    writers = {"latency.json": _write_json, "latency.png": draw_sweeps}
    if "rouge1" in report["rows"][0]:
        writers["quality.png"] = draw_quality
    for name, write in writers.items():
        with replacing(path := folder / f"{stem}-{name}") as file:
            write(report, file)
        yield path


def _write_json(report: Mapping[str, Any], file: BinaryIO) -> None:
    file.write(json.dumps(report, indent=1).encode() + b"\n")
