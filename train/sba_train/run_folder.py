"""The folder of a run. Nothing that a run has learned is ever deleted from it."""

import csv
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from sba_runtime.errors import OptionError
from sba_runtime.files import replacing

from .loading import Loaded
from .reporting import say

BEST, LAST = "best.pt", "last.pt"
CONFIG, CURVES, HELD_OUT, SKIPPED = "sba-train.toml", "curves", "held-out.jsonl", "skipped.csv"
OWN_FILES = (BEST, LAST, CONFIG, CURVES, HELD_OUT, SKIPPED)
_MARK = "# Written by sba-train, and written again on --resume.\n"


def holds_run(out: Path) -> bool:
    """Whether there is a checkpoint to lose."""
    return (out / BEST).exists() or (out / LAST).exists()


def holds_users_config(out: Path) -> bool:
    """Whether a file of the user's has the name under which a run saves its options."""
    path = out / CONFIG
    return path.exists() and _MARK.strip().encode() not in path.read_bytes()


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Keep a second run out of the folder. The claim ends with the process, however that ends."""
    out.mkdir(parents=True, exist_ok=True)
    try:
        claim = FileLock(out / ".sba-train.lock").acquire(timeout=0)
    except Timeout:
        raise OptionError(f"another run is training into {out}; choose another --out") from None
    with claim:
        yield


def set_aside(out: Path) -> None:
    """Move a former run's files into a folder of their own, and any others of the same names."""
    if any((out / name).exists() for name in OWN_FILES):
        aside = next(path for n in count(1) if not (path := out / f"replaced-{n}").exists())
        aside.mkdir()
        for name in OWN_FILES:
            if (out / name).exists():
                (out / name).rename(aside / name)
        say(f"moved the former run's files to {aside}")


def record(out: Path, config: str, loaded: Loaded) -> None:
    """Write the settings, the rows that were held out and those that were skipped."""
    _write(out / CONFIG, _MARK + config)
    if loaded.held_out:
        rows = ({"source": row.source, "target": row.targets[0]} for row in loaded.held_out)
        _write(out / HELD_OUT, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    if loaded.skipped:
        table = io.StringIO()
        # An absolute path and our own words: no cell can start a formula.
        cells = ((path.absolute(), line, reason) for path, line, reason in loaded.skipped)
        csv.writer(table).writerows([("file", "line", "reason"), *cells])
        _write(out / SKIPPED, table.getvalue())


def _write(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))
