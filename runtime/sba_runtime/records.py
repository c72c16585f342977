"""Files with named fields: JSON Lines, and tables as spreadsheets or scripts save them."""

import csv
import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .errors import InputError, first_line
from .limits import MAX_ROW
from .reading import read_lines

Kind = Literal["jsonl", "csv", "tsv"]
Lines = Iterator[tuple[int, str]]
"""Each with its number."""

_KINDS: dict[str, Kind] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
}
_DELIMITERS = "\t,;|"
_MOST_LINES_ABOVE_HEADER = 20
_LONGEST_HEADER = 1_000_000
_OPEN_CELL = re.compile(rf'(?:^|[{_DELIMITERS}]) ?"[^"]*+$')
_MOST_LINES_IN_A_ROW = 10_000  # Bounds what a stray quotation mark makes us read again.
_TOO_LONG = f"the row has over {MAX_ROW:,} characters"


class HeaderError(InputError):
    """A table lacks the columns that were asked for."""


class Record(NamedTuple):
    """One row, with the line that it starts on."""

    line: int
    fields: dict[str, Any]
    raw: str
    """The row as the file has it, unless it is too long to be read."""
    fault: str | None = None
    """Why the row could not be read."""


def kind_by_name(path: Path) -> Kind | None:
    """What a file's ending says, with or without `.gz`."""
    return _KINDS.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def first_with_text(lines: Lines) -> tuple[str, Lines]:
    """The first line that is not blank, and all the lines from that one on."""
    first = next((numbered for numbered in lines if numbered[1].strip()), None)
    return (first[1], chain([first], lines)) if first else ("", lines)


def read_records(path: Path, columns: Sequence[str], encoding: str = "utf-8") -> Iterator[Record]:
    """Yield each row that is not blank. A table must have `columns`, in any case."""
    first, lines = first_with_text(enumerate(read_lines(path, encoding), 1))
    if not first or first.lstrip().startswith("{") or kind_by_name(path) == "jsonl":
        yield from objects(lines)
        return
    table = Table(str(path), lines, columns)
    for record in table.records():
        found = record.fields
        named = {name: found[key] for name, key in table.wanted.items() if key in found}
        yield record._replace(fields=found | named)


def objects(lines: Lines) -> Iterator[Record]:
    """The rows of JSON Lines. Files that were joined have their byte-order marks inside."""
    stripped = ((number, line.lstrip("\ufeff").strip()) for number, line in lines)
    return (_object(number, line) for number, line in stripped if line)


def _object(number: int, line: str) -> Record:
    if len(line) > MAX_ROW:
        return Record(number, {}, "", _TOO_LONG)
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", first_line(error))
        return Record(number, {}, line, f"not JSON Lines ({reason})")
    if not isinstance(fields, dict):
        return Record(number, {}, line, "not a JSON object")
    return Record(number, fields, line)


class Table:
    """Its header is the first line that has the wanted columns, under any usual delimiter."""

    def __init__(self, name: str, lines: Lines, wanted: Sequence[str]) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW))  # A cell can be an article.
        self._lines = lines
        row, self.delimiter = _find_header(name, lines, wanted)
        self._header = _cells(row, self.delimiter)
        self._is_spaced = self._header != next(csv.reader(row, delimiter=self.delimiter))
        self.columns = _keyed(self._header)
        """Each column's heading, by a key that differs from it if it is blank or comes twice."""
        self.wanted: dict[str, str] = {}
        """The key of each wanted column."""
        for column in wanted:
            keys = [key for key, text in self.columns.items() if _plain(text) == _plain(column)]
            if len(keys) > 1:
                raise InputError(f"{name} has {len(keys)} columns named {column!r}; rename one")
            self.wanted[column] = keys[0]

    def records(self) -> Iterator[Record]:
        """The rows that are not blank."""
        width = len(self.columns)
        for number, raw, cells in self._rows():
            fields = dict(zip(self.columns, cells or (), strict=False))
            if len(raw) > MAX_ROW:
                yield Record(number, {}, "", _TOO_LONG)
            elif cells is None:
                yield Record(number, {}, raw, "a quotation mark that is not closed or not doubled")
            elif "".join(cells[width:]).strip():
                yield Record(number, fields, raw, "more cells than the header has")
            elif (raw if width == 1 else "".join(cells)).strip() and not self._is_header(cells):
                yield Record(number, fields, raw)

    def _is_header(self, cells: list[str]) -> bool:
        """Files that were joined have their header again, and its byte-order mark."""
        return [cell.strip('\ufeff" ') for cell in cells] == list(map(str.strip, self._header))

    def _rows(self) -> Iterator[tuple[int, str, list[str] | None]]:
        """A row whose quoting is broken has no cells, and reading goes on at its second line."""
        unread: deque[tuple[int, str]] = deque()
        taken: list[tuple[int, str]] = []

        def take() -> Iterator[str]:
            size = 0
            while size <= MAX_ROW and len(taken) < _MOST_LINES_IN_A_ROW:
                if not (numbered := unread.popleft() if unread else next(self._lines, None)):
                    return
                taken.append(numbered)
                size += len(numbered[1])
                yield numbered[1] + "\n"

        delimiter, width = self.delimiter, len(self.columns)
        while True:
            taken.clear()
            reader = csv.reader(
                take(), delimiter=delimiter, skipinitialspace=self._is_spaced, strict=True
            )
            try:
                cells: list[str] | None = next(reader)
            except StopIteration:
                return
            except csv.Error:
                cells = None
            (number, line), *later = taken
            # A script's TSV has no quoting, so a cell there may well start with a quotation mark.
            unquoted = delimiter == "\t" and line.count("\t") == width - 1
            are_rows = all(text.count("\t") == width - 1 for _, text in later if text)
            if cells is None or (unquoted and are_rows and "\t" in "".join(cells)):
                unread.extendleft(reversed(later))
                yield number, line, line.split("\t") if unquoted else None
            else:
                yield number, "\n".join(text for _, text in taken), cells


def _find_header(name: str, lines: Lines, wanted: Sequence[str]) -> tuple[list[str], str]:
    """The lines of the first row that has the columns, and the delimiter that gives it the most.

    Right below a row that is as wide, one is data that happens to hold a column's name.
    """
    likeliest: list[str] = []
    widest = dict.fromkeys(_DELIMITERS, 0)  # Since the last blank row.
    for row in _top_rows(lines):
        splits = {delimiter: _cells(row, delimiter) for delimiter in _DELIMITERS}
        for delimiter, cells in sorted(splits.items(), key=lambda split: -len(split[1])):
            filled = sum(map(bool, cells))
            if widest[delimiter] < max(filled, 2) and {*map(_plain, wanted)} <= {
                *map(_plain, cells)
            }:
                return row, delimiter
            if not row[0].startswith("sep="):
                widest[delimiter] = filled and max(widest[delimiter], filled)
                likeliest = likeliest or (cells if filled > 1 else [])
    found = ", ".join(repr(heading[:30]) for heading in likeliest[:8])
    raise HeaderError(
        f"{name} has no header with the column{'s' * (len(wanted) > 1)} "
        + " and ".join(map(repr, wanted))
        + (f" (its first row has {found})" if found else "")
    )


def _top_rows(lines: Lines) -> Iterator[list[str]]:
    """A heading in quotation marks can run over several lines."""
    row: list[str] = []
    for _, line in islice(lines, _MOST_LINES_ABOVE_HEADER):
        row.append(line[:_LONGEST_HEADER] + "\n")
        if not ((text := "".join(row)).count('"') % 2 and _OPEN_CELL.search(text)):
            yield row
            row = []


def _cells(row: list[str], delimiter: str) -> list[str]:
    return next(csv.reader(row, delimiter=delimiter, skipinitialspace=True))


def _keyed(header: list[str]) -> dict[str, str]:
    keyed: dict[str, str] = {}
    for place, heading in enumerate(header, 1):
        spare = (f"{heading or 'column'} {number}" for number in count(place))
        keyed[next(key for key in chain([heading], spare) if key and key not in keyed)] = heading
    return keyed


def _plain(name: str) -> str:
    return " ".join(name.replace("\ufeff", "").casefold().split())
