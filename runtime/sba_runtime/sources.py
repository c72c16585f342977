"""The input of `sba-run`: files of any format, as rows that each hold one text."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Literal, NamedTuple

from .cleaning import MAX_SCANNED
from .errors import InputError, OptionError
from .limits import MAX_ROW, refusal
from .reading import TextFile
from .records import HeaderError, Lines, Record, Table, first_with_text, kind_by_name, objects

InputFormat = Literal["auto", "lines", "article", "jsonl", "csv", "tsv"]
USUAL_FIELD = "text"
_FILE = "file"
_NAME_IT = "name the one that holds the text with --field"
_OPENS_OBJECT = re.compile(r'\s*\{\s*"[^"]*"\s*:')
_SURVEYED = 100


class Reading(NamedTuple):
    """How files are to be read."""

    format: InputFormat
    field: str | None
    encoding: str


class Row(NamedTuple):
    """One item of the input. Each gives one item of the output."""

    source: "Source"
    record: Record
    text: str
    refusal: str | None = None

    @property
    def place(self) -> str:
        """For a message."""
        return f"{self.source.file.name}, line {self.record.line}"


class Source:
    """One file. Opening it reads as far as its header."""

    def __init__(self, path: Path, reading: Reading) -> None:
        self.file = TextFile(path, reading.encoding)
        self.before_reading: Callable[[], None] = lambda: None
        """Called when every row that has arrived was handed out, and a pipe may have to wait."""
        self._field = reading.field or USUAL_FIELD
        named = kind_by_name(path) if reading.format == "auto" else reading.format
        if reading.field and named in ("lines", "article"):
            raise OptionError(f"--field does not go with --input-format {named}")
        lines: Lines = enumerate(self._lines(), 1)
        self.format: InputFormat = named or "lines"
        self.delimiter: str | None = None
        self.columns = {self._field: self._field}
        """The headings, by the keys of the records' fields. JSON Lines has none of its own."""
        if named == "article":
            self.columns, self._records = {_FILE: _FILE}, self._article(lines)
            return
        if not named and not reading.field:  # Blank lines count, and each is answered at once.
            first = list(islice(lines, 1))
            lines = chain(first, lines)
            named = "jsonl" if first and _OPENS_OBJECT.match(first[0][1]) else "lines"
        if named == "lines":
            self._records = (Record(n, {self._field: line[:MAX_ROW]}, line) for n, line in lines)
            return
        text, lines = first_with_text(lines)
        if named == "jsonl" or not text or (not named and text.lstrip().startswith("{")):
            self.format, self.columns, self._records = named or "jsonl", {}, objects(lines)
        else:
            self._open_table(lines, named or "csv")

    def _open_table(self, lines: Lines, named: InputFormat) -> None:
        try:
            table = Table(self.file.name, lines, [self._field])
        except HeaderError as error:
            raise InputError(f"{error}; {_NAME_IT}, or pass --input-format lines") from None
        self.format, self.columns = named, table.columns
        if len(table.columns) > 1:  # A single column shows no delimiter.
            self.format = "tsv" if table.delimiter == "\t" else "csv"
            self.delimiter = table.delimiter
        self._field, self._records = table.wanted[self._field], table.records()

    def rows(self) -> Iterator[Row]:
        """Every item, the refused ones included."""
        return map(self._row, self._records)

    def _row(self, record: Record) -> Row:
        text = record.raw if self.format == "article" else record.fields.get(self._field)
        if record.fault:
            reason: str | None = record.fault
        elif self.format != "article" and self._field not in record.fields:
            found = ", ".join(repr(name[:30]) for name in islice(record.fields, 8)) or "none"
            reason = f"no field {self._field!r} (found {found})"
        elif not isinstance(text, str | None):
            reason = f"the field {self._field!r} is not text"
        else:
            reason = refusal(text or "")
        return Row(self, record, "" if reason else text or "", reason)

    def _lines(self) -> Iterator[str]:
        for block in self.file.blocks():
            yield from block
            self.before_reading()

    def _article(self, lines: Lines) -> Iterator[Record]:
        """The file with LF line ends, read no further than its lead can lie."""
        story: list[str] = []
        size = 0
        for _, line in lines:
            if size <= MAX_SCANNED or line.strip():
                story.append(line)
            if (size := size + len(line) + 1) > MAX_SCANNED and line.strip():
                break
        yield Record(1, {_FILE: self.file.name}, "\n".join(story))


def survey(path: Path, reading: Reading) -> dict[str, str]:
    """A file's columns. Raises whatever shows that the whole file would be read in vain."""
    source = Source(path, reading)
    if source.format != "jsonl":
        next(source.rows(), None)
        return source.columns
    columns: dict[str, str] = {}
    faults = []
    for row in islice(source.rows(), _SURVEYED):
        columns |= {name: name for name in row.record.fields}
        faults += [f"{row.place}: {row.refusal}"] if row.refusal and row.record.raw else []
    if faults and (reading.field or USUAL_FIELD) not in columns:
        remedy = _NAME_IT if columns else "each line must be one object, as jq -c '.[]' writes them"
        raise InputError(f"{faults[0]}; {remedy}")
    return columns
