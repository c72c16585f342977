"""The output of `sba-run`: each row's headline beside its fields, as text, JSON or a table."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Literal, Protocol

from .errors import InputError
from .headline import Headline, Hypothesis
from .sources import Row

OutputFormat = Literal["text", "jsonl", "csv", "tsv"]
Answer = list[str]
"""A headline, as the pieces that one format prints. Workers make these."""

HEADLINE, ERROR = "headline", "error"
_JSON_FIELDS = (HEADLINE, "score", "tokens", "truncated", "fallback", "alternatives")
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")  # To some readers of JSON Lines.
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_NUMBER = re.compile(r"\s*[-+][\d.,]*+(?:[eE][-+]?\d+)? ?%?\s*")
_as_json = json.JSONEncoder(ensure_ascii=False).encode


class Writer(Protocol):
    """One output format."""

    @property
    def show(self) -> Callable[[Headline], Answer]:
        """It pickles."""

    def lines(self, rows: Sequence[Row], answers: Sequence[Answer]) -> Iterable[str]:
        """What to print for the rows, without line ends. It is called at least once."""


def free_name(name: str, taken: Iterable[str]) -> str:
    """A name for a field of ours that replaces none of the user's."""
    folded = {each.strip().casefold() for each in taken}
    while name.casefold() in folded:
        name = f"sba_{name}"
    return name


class TextWriter:
    """The headline alone, and its alternatives after tabs."""

    @staticmethod
    def show(headline: Headline) -> Answer:
        return [each.text for each in headline.hypotheses]

    def lines(self, rows: Sequence[Row], answers: Sequence[Answer]) -> Iterable[str]:
        return map("\t".join, answers)


class JsonWriter:
    """An object of the input stays as it was written, and gets our fields at its end."""

    def __init__(self, columns: Collection[str]) -> None:
        self._known = columns
        self._names: dict[str, str] = {}

    @staticmethod
    def show(headline: Headline) -> Answer:
        def parts(each: Hypothesis) -> list[Any]:
            tokens = [{"text": t.text, "copied": t.copied, "span": t.span} for t in each.tokens]
            return [each.text, round(each.score, 4), tokens]

        others = [dict(zip(_JSON_FIELDS, parts(h), strict=False)) for h in headline.alternatives]
        return list(
            map(_as_json, [*parts(headline), headline.truncated, headline.fallback, others])
        )

    def lines(self, rows: Sequence[Row], answers: Sequence[Answer]) -> Iterator[str]:
        for row, answer in zip(rows, answers, strict=True):
            ours = dict(zip(_JSON_FIELDS, answer, strict=True))
            ours |= {ERROR: _as_json(_error(row))} if row.refusal else {}
            fields = {} if row.source.format in ("lines", "article") else row.record.fields
            parts = [f'"{self._name(name, fields)}": {value}' for name, value in ours.items()]
            if fields:
                theirs = row.record.raw if row.source.format == "jsonl" else _as_json(fields)
                parts.insert(0, theirs[1:-1])
            line = f"{{{', '.join(parts)}}}"
            yield line if line.isascii() else _LINE_BREAKS.sub(_escaped, line)

    def _name(self, name: str, fields: Collection[str]) -> str:
        """Once a name has proved taken, it is avoided in every later row."""
        if name not in self._names or self._names[name] in fields:
            self._names[name] = free_name(self._names.get(name, name), [*self._known, *fields])
        return self._names[name]


class TableWriter:
    """The input's columns, the headlines and the reason for a refusal."""

    def __init__(self, columns: dict[str, str], delimiter: str, hypotheses: int) -> None:
        self.show = partial(_padded, count=hypotheses)
        self._columns = dict(columns)
        self._delimiter = delimiter
        self._ours = [HEADLINE, *(f"{HEADLINE}_{n}" for n in range(2, hypotheses + 1)), ERROR]
        # Scripts split TSV at tabs and know no quoting, so it gets no more than it must.
        self._needs_quotes = re.compile(r'^"|[\t\r\n]' if delimiter == "\t" else r'["\t\r\n,;|]')
        self._has_begun = False

    def lines(self, rows: Sequence[Row], answers: Sequence[Answer]) -> Iterator[str]:
        if not self._has_begun:
            self._has_begun = True
            for row in rows:
                for key in row.record.fields:
                    self._columns.setdefault(key, row.source.columns.get(key, key))
            ours = (free_name(name, self._columns) for name in self._ours)
            yield self._line([*self._columns.values(), *ours])
        for row, answer in zip(rows, answers, strict=True):
            fields = row.record.fields
            if new := fields.keys() - self._columns.keys():
                raise InputError(
                    f"{row.place}: the field {min(new)[:30]!r} is new, and the table's header is "
                    "written already; use --output-format jsonl"
                )
            yield self._line([*map(fields.get, self._columns), *answer, _error(row)])

    def _line(self, values: Iterable[Any]) -> str:
        return self._delimiter.join(map(self._cell, values))

    def _cell(self, value: Any) -> str:
        text = value if isinstance(value, str) else "" if value is None else _as_json(value)
        if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
            text = f"'{text}"  # Or a spreadsheet would run it.
        return '"' + text.replace('"', '""') + '"' if self._needs_quotes.search(text) else text


def _padded(headline: Headline, count: int) -> Answer:
    return (TextWriter.show(headline) + [""] * count)[:count]


def _error(row: Row) -> str | None:
    """A row whose fields could not be read is passed on here, so that nothing is lost."""
    record = row.record
    return f"{row.refusal}: {record.raw}" if record.fault and record.raw else row.refusal


def _escaped(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
