"""Where `sba-run` writes."""

import gzip
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from .errors import OptionError
from .files import replacing
from .reading import WORKBOOKS

_DESCRIPTORS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
"""Their names can stand for a file that the shell has opened, perhaps to add to it."""


def check_destination(path: Path, others: Iterable[Path]) -> None:
    """Refuse, before any work, a file that cannot be written or that must not be."""
    if path.is_dir() or not path.parent.is_dir():
        raise OptionError(f"cannot write {path}: it is a folder, or its folder is missing")
    if path.suffix.lower() in WORKBOOKS:
        raise OptionError(f"cannot write the workbook {path}; write a .csv, which opens as one")
    if path.is_file() and any(other.exists() and path.samefile(other) for other in others):
        raise OptionError(f"{path} is an input, and would be lost; write to another file")


@contextmanager
def opened(path: Path | None) -> Iterator[BinaryIO]:
    """Standard output, a device or pipe as it is, or a file that appears when it is whole."""
    if path is None:
        yield sys.stdout.buffer
        return
    with ExitStack() as stack:
        is_special = path.exists() and (not path.is_file() or path.parent in _DESCRIPTORS)
        try:
            file = stack.enter_context(path.open("ab") if is_special else replacing(path))
        except OSError as error:
            raise OptionError(f"cannot write {path}: {error.strerror}") from None
        if path.suffix.lower() == ".gz":
            file = cast(BinaryIO, stack.enter_context(gzip.GzipFile(path.name, "wb", 6, file)))
        yield file
