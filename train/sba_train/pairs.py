"""Read sentence and headline pairs, for training and for scoring."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Option

from sba_runtime.errors import InputError, OptionError
from sba_runtime.reading import read_lines
from sba_runtime.records import Record, read_records

from . import gigaword

SourceColumn = Annotated[str, Option(help="The column or field that holds the sentence.")]
TargetColumn = Annotated[str, Option(help="The column or field that holds the headline.")]


class Row(NamedTuple):
    """A pair exactly as its file has it."""

    line: int
    source: str
    targets: list[str]
    fault: str | None = None
    """Why the row could not be read."""


@dataclass(frozen=True, slots=True)
class Pair:
    """A row whose `source` and `targets` are natural text, whatever the file's style."""

    line: int
    source: str
    targets: list[str]
    original: str
    """The source exactly as the file has it."""
    references: list[str]
    """Likewise the targets, which is what published scores compare with."""
    masked: bool
    """Whether the row came without case and digits."""

    @classmethod
    def of(cls, row: Row) -> "Pair":
        """Undo the Gigaword style, if the row is in it."""
        texts = [row.source, *row.targets]
        masked = all(map(gigaword.is_masked, texts))
        if masked or gigaword.is_tokenised(row.source):
            texts = [gigaword.to_natural(text, masked=masked) for text in texts]
        return cls(row.line, texts[0], texts[1:], row.source, row.targets, masked)


@dataclass(frozen=True)
class PairFile:
    """A file of records or, with `parallel` files of headlines, of one sentence a line."""

    path: Path
    parallel: Sequence[Path] = ()
    source_column: str = "source"
    target_column: str = "target"
    encoding: str = "utf-8"
    need_targets: bool = True

    def rows(self) -> Iterator[Row]:
        """Every row, the unreadable ones included."""
        return self._lines() if self.parallel else self._records()

    def pairs(self) -> Iterator[Pair]:
        """Every row. An unreadable one is an error."""
        for row in self.rows():
            if row.fault:
                raise InputError(f"{self.path}, line {row.line}: {row.fault}")
            yield Pair.of(row)

    def _lines(self) -> Iterator[Row]:
        """Blank lines at the end of a file do not count, unless another file has text there."""
        paths = [self.path, *self.parallel]
        counts = [0] * len(paths)
        blank: list[Row] = []
        columns = zip_longest(*(read_lines(path, self.encoding) for path in paths))
        for number, lines in enumerate(columns, 1):
            source, *targets = texts = [line or "" for line in lines]
            if not "".join(texts).strip():
                blank.append(Row(number, source, targets))
                continue
            counts = [
                count if line is None else number for count, line in zip(counts, lines, strict=True)
            ]
            if None not in lines:
                yield from blank
                yield Row(number, source, targets)
            blank.clear()
        for path, count in zip(self.parallel, counts[1:], strict=True):
            if count != counts[0]:
                raise InputError(
                    f"{self.path} has {counts[0]} lines but {path} has {count}; "
                    "parallel files need one line each for every pair"
                )

    def _records(self) -> Iterator[Row]:
        if self.source_column.casefold() == self.target_column.casefold():
            raise OptionError("--source-column and --target-column must name different columns")
        columns = [self.source_column, self.target_column][: 1 + self.need_targets]
        return map(self._row, read_records(self.path, columns, self.encoding))

    def _row(self, record: Record) -> Row:
        line, fields, _, fault = record
        source, target = self.source_column, self.target_column
        if target not in fields and target == "target" and "targets" in fields:
            target = "targets"
        needed = [source, target][: 1 + self.need_targets]
        if fault is None and (missing := [name for name in needed if name not in fields]):
            found = ", ".join(map(repr, list(fields)[:8])) or "none"
            fault = f"no field {missing[0]!r} (found {found})"
        targets = fields.get(target, [])
        texts = [fields.get(source), *(targets if isinstance(targets, list) else [targets])]
        if fault is None and not all(isinstance(text, str | None) for text in texts):
            fault = f"{source!r} must be text, and {target!r} text or a list of it"
        if fault:
            return Row(line, "", [], fault)
        return Row(line, texts[0] or "", [text or "" for text in texts[1:]])
