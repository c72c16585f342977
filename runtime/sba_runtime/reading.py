"""The one reader that turns files into lines, for every command."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import cast

import webencodings

from .errors import InputError, OptionError
from .limits import MAX_ROW

STANDARD_INPUT = Path("-")
_CHUNK_BYTES = 1 << 17
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


class TextFile:
    """Only LF, CRLF and CR end a line. A byte-order mark overrides `encoding`."""

    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        try:
            "a".encode(encoding)  # Unlike `codecs.lookup`, this refuses codecs such as hex.
        except (LookupError, ValueError):
            raise OptionError(f"unknown encoding {encoding!r}; try utf-8 or windows-1252") from None
        self.path = path
        self.name = "standard input" if path == STANDARD_INPUT else str(path)
        self._codec = self._used = webencodings.Encoding(encoding, codecs.lookup(encoding))

    @property
    def is_bare_utf8(self) -> bool:
        """Whether it is read as UTF-8, and has no mark. Known once reading has begun."""
        return self._used is self._codec and self._codec.codec_info.name == "utf-8"

    def blocks(self) -> Iterator[list[str]]:
        """Yield as many lines at a time as have arrived, so that a live pipe never waits.

        A line is cut soon after `MAX_ROW` characters.
        """
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        number = 1
        unfinished = io.StringIO()
        try:
            for text in self._texts():
                first, *later = newlines.decode(text).split("\n")
                if number == 1 and "\0" in first:
                    raise InputError(
                        f"{self.name} holds NUL bytes: it is not text, "
                        "or it needs --encoding utf-16-le"
                    )
                if unfinished.tell() <= MAX_ROW:
                    unfinished.write(first)
                if later:
                    lines = [unfinished.getvalue(), *later[:-1]]
                    unfinished = io.StringIO()
                    unfinished.write(later[-1])
                    number += len(lines)
                    yield lines
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                before = error.object[: error.start].decode(self._used.name, "ignore")
                number += newlines.decode(before, final=True).count("\n")
            raise InputError(
                f"{self.name}, line {number}: not {self._used.name} text; "
                "name its encoding, for example --encoding windows-1252"
            ) from None
        except (OSError, EOFError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read {self.name}: {reason}") from None
        if last := unfinished.getvalue() + newlines.decode("", final=True):
            yield [last.removesuffix("\n")]

    def _texts(self) -> Iterator[str]:
        with _open(self.path) as stream:
            if self.path.suffix.lower() in WORKBOOKS:
                raise InputError(f"{self.name} is a workbook, not text; save its sheet as CSV")
            chunks = iter(partial(stream.read1, _CHUNK_BYTES), b"")
            texts, self._used = webencodings.iter_decode(chunks, self._codec, errors="strict")
            yield from texts


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Yield a file's lines one by one."""
    return chain.from_iterable(TextFile(path, encoding).blocks())


def _open(path: Path) -> AbstractContextManager[io.BufferedIOBase]:
    if path == STANDARD_INPUT:
        if sys.stdin is None:
            raise OSError("it is closed")
        return nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")
