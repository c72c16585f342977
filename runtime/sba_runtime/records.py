"""Files with named fields: JSON Lines, and tables as spreadsheets or scripts save them."""

import csv
import json
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from .errors import InputError, first_line
from .reading import read_lines

_DELIMITERS = "\t,;|"
_MOST_LINES_ABOVE_HEADER = 20
_MAX_CELL = 1 << 24
_Lines = Iterator[tuple[int, str]]


class HeaderError(InputError):
    """A table lacks the columns that were asked for."""


class Record(NamedTuple):
    """One row, with the line that it starts on."""

    line: int
    fields: dict[str, Any]
    fault: str | None = None
    """Why the row could not be read."""


def read_records(path: Path, columns: Sequence[str], encoding: str = "utf-8") -> Iterator[Record]:
    """Yield each row that is not blank. A table must have `columns`, in any case."""
    lines = enumerate(read_lines(path, encoding), 1)
    first = next((numbered for numbered in lines if numbered[1].strip()), None)
    if first is None:
        return
    if first[1].lstrip().startswith("{") or ".json" in "".join(path.suffixes[-2:]).lower():
        yield from (_object(number, line) for number, line in chain([first], lines) if line.strip())
    else:
        yield from _table(path, chain([first], lines), columns)


def _object(number: int, line: str) -> Record:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        return Record(number, {}, f"not JSON Lines ({getattr(error, 'msg', first_line(error))})")
    if not isinstance(fields, dict):
        return Record(number, {}, "not a JSON object")
    return Record(number, fields)


def _table(path: Path, lines: _Lines, columns: Sequence[str]) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL))  # A cell can hold an article.
    delimiter, header = _find_header(path, lines, columns)
    wanted = {_plain(name): name for name in columns}
    names = [wanted.get(_plain(name), name) for name in header]
    for name in columns:
        if names.count(name) > 1:
            raise InputError(f"{path} has {names.count(name)} columns named {name!r}; rename one")
    for number, cells in _rows(lines, delimiter, len(names)):
        if cells is None:
            yield Record(number, {}, "a quotation mark that is not closed or not doubled")
        elif "".join(cells[len(names) :]).strip():
            yield Record(number, {}, "more cells than the header has")
        elif "".join(cells).strip() and not _repeats(cells, header):
            yield Record(number, dict(zip(names, cells, strict=False)))


def _find_header(path: Path, lines: _Lines, columns: Sequence[str]) -> tuple[str, list[str]]:
    """The first line that has the columns, and the delimiter under which it has them."""
    likeliest: list[str] = []
    for _, line in islice(lines, _MOST_LINES_ABOVE_HEADER):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:_MAX_CELL]], delimiter=delimiter, skipinitialspace=True))
            if set(map(_plain, columns)) <= set(map(_plain, cells)):
                return delimiter, cells
            if len(likeliest) < 2 and not line.startswith("sep=") and sum(map(bool, cells)) > 1:
                likeliest = cells
    found = ", ".join(repr(name[:30]) for name in likeliest[:8])
    raise HeaderError(
        f"{path} has no header with the columns {' and '.join(map(repr, columns))}"
        + (f" (its first row has {found})" if found else "")
    )


def _repeats(cells: list[str], header: list[str]) -> bool:
    """Files that were joined have their header again, and its byte-order mark."""
    return cells[1:] == header[1:] and cells[0].strip('\ufeff"') == header[0]


def _plain(name: str) -> str:
    return " ".join(name.replace("\ufeff", "").casefold().split())


def _rows(lines: _Lines, delimiter: str, width: int) -> Iterator[tuple[int, list[str] | None]]:
    """A row whose quoting is broken is None, and reading goes on at its second line."""
    unread: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def take() -> Iterator[str]:
        while numbered := unread.popleft() if unread else next(lines, None):
            taken.append(numbered)
            yield numbered[1] + "\n"

    while True:
        taken.clear()
        cells: list[str] | None
        try:
            cells = next(
                csv.reader(take(), delimiter=delimiter, skipinitialspace=True, strict=True)
            )
        except StopIteration:
            return
        except csv.Error:
            cells = None
        (number, line), *later = taken
        # A script's TSV has no quoting, so a cell there may well start with a quotation mark.
        unquoted = delimiter == "\t" and line.count("\t") == width - 1
        if cells is None or (unquoted and "\t" in "".join(cells)):
            cells = line.split("\t") if unquoted else None
            unread.extendleft(reversed(later))
        yield number, cells
