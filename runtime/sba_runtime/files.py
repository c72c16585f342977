"""Write a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, *, sole_writer: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, and its permissions, once it is complete.

    A `sole_writer` reuses what a killed one left. Other writers each need a name of their own.
    """
    path = path.resolve()  # A link stays one.
    name = path.name if sole_writer else f"{path.name[:50]}.{os.urandom(4).hex()}"
    partial = path.with_name(f".{name}.partial")
    try:
        with partial.open("wb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
