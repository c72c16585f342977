"""The one reader that turns files into lines and records, for every command."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, cast

import webencodings

from .errors import InputError, OptionError

STANDARD_INPUT = Path("-")
_CHUNK_BYTES = 1 << 17


def read_blocks(path: Path, encoding: str = "utf-8") -> Iterator[list[str]]:
    """Yield a file's lines, as many at a time as have arrived, so a live pipe never waits.

    Only LF, CRLF and CR end a line. A byte-order mark overrides `encoding`.
    """
    name = "standard input" if path == STANDARD_INPUT else str(path)
    if webencodings.lookup(encoding) is None:
        raise OptionError(f"unknown encoding {encoding!r}; try utf-8, utf-16 or windows-1252")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    number = 1
    unfinished: list[str] = []
    try:
        with _open(path) as stream:
            chunks = iter(partial(stream.read1, _CHUNK_BYTES), b"")
            for text in webencodings.iter_decode(chunks, encoding, errors="strict")[0]:
                if "\0" in text:
                    raise InputError(
                        f"{name} holds NUL bytes: it is not text, or it needs --encoding utf-16"
                    )
                *lines, rest = newlines.decode(text).split("\n")
                if lines:
                    lines[0] = "".join([*unfinished, lines[0]])
                    unfinished.clear()
                    number += len(lines)
                    yield lines
                unfinished.append(rest)
    except UnicodeDecodeError as error:
        number += error.object.count(b"\n", 0, error.start)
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


def read_records(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object of a JSON Lines file with its line number. Blank lines are skipped."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {number}: not JSON Lines ({error.msg})") from None
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {number}: expected one JSON object on each line")
        yield number, record


def _open(path: Path) -> AbstractContextManager[io.BufferedIOBase]:
    if path == STANDARD_INPUT:
        return nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")
