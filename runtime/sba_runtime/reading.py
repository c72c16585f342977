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

STANDARD_INPUT = Path("-")
_CHUNK_BYTES = 1 << 17


def read_blocks(path: Path, encoding: str = "utf-8") -> Iterator[list[str]]:
    """Yield a file's lines, as many at a time as have arrived, so a live pipe never waits.

    Only LF, CRLF and CR end a line. A byte-order mark overrides `encoding`.
    """
    name = "standard input" if path == STANDARD_INPUT else str(path)
    try:
        "a".encode(encoding)  # Unlike `codecs.lookup`, this refuses codecs such as hex.
    except (LookupError, ValueError):
        raise OptionError(f"unknown encoding {encoding!r}; try utf-8 or windows-1252") from None
    codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    number = 1
    unfinished: list[str] = []
    try:
        with _open(path) as stream:
            chunks = iter(partial(stream.read1, _CHUNK_BYTES), b"")
            for text in webencodings.iter_decode(chunks, codec, errors="strict")[0]:
                if "\0" in text:
                    raise InputError(
                        f"{name} holds NUL bytes: it is not text, or it needs --encoding utf-16-le"
                    )
                *lines, rest = newlines.decode(text).split("\n")
                if lines:
                    lines[0] = "".join([*unfinished, lines[0]])
                    unfinished.clear()
                    number += len(lines)
                    yield lines
                unfinished.append(rest)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += len(error.object[: error.start + 1].splitlines()) - 1
        raise InputError(
            f"{name}, line {number}: not {encoding} text; "
            "name its encoding, for example --encoding windows-1252"
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name}: {reason}") from None
    if last := "".join(unfinished) + newlines.decode("", final=True):
        yield [last.removesuffix("\n")]


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Yield a file's lines one by one."""
    return chain.from_iterable(read_blocks(path, encoding))


def read_story(path: Path, encoding: str, enough: int) -> str:
    """A file as one text with LF line ends, read no further than `enough` characters need."""
    lines: list[str] = []
    for line in read_lines(path, encoding):
        lines.append(line)
        if (enough := enough - len(line) - 1) < 0 and line.strip():
            break
    return "\n".join(lines)


def _open(path: Path) -> AbstractContextManager[io.BufferedIOBase]:
    if path == STANDARD_INPUT:
        if sys.stdin is None:
            raise OSError("it is closed")
        return nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")
