"""Carry rows from the sources to the output, in order, as many at a time as is quickest."""

import sys
from collections.abc import Callable, Iterable
from typing import BinaryIO, Never

from tqdm import tqdm

from .limits import MAX_ROW, READ_AHEAD
from .sources import Row, Source
from .writing import Answer, Writer

_MOST_NAMED = 20


class Relay:
    """A `live` input is answered as it arrives. Other rows wait until they fill some batches."""

    def __init__(
        self,
        answer: Callable[[list[str]], list[Answer]],
        writer: Writer,
        file: BinaryIO,
        progress: "tqdm[Never]",
        *,
        live: bool,
    ) -> None:
        self.done = self.refused = 0
        self._answer = answer
        self._writer = writer
        self._file = file
        self._progress = progress
        self._least = 1 if live else READ_AHEAD
        self._rows: list[Row] = []
        self._size = 0

    def run(self, sources: Iterable[Source]) -> None:
        """Answer every row."""
        for source in sources:
            source.before_reading = self._pause
            for row in source.rows():
                self._rows.append(row)
                self._size += len(row.record.raw)
            self._pause()
        self._flush()

    def _pause(self) -> None:
        if len(self._rows) >= self._least or self._size > MAX_ROW // 4:
            self._flush()

    def _flush(self) -> None:
        rows, self._rows, self._size = self._rows, [], 0
        lines = self._writer.lines(rows, self._answer([row.text for row in rows]))
        # JSON can spell half a surrogate pair, which UTF-8 cannot hold.
        content = "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")
        if self._file.isatty():
            self._progress.clear()
        self._file.write(content)
        self._file.flush()
        for row in rows:
            self.refused += bool(row.refusal)
            if row.refusal and self.refused <= _MOST_NAMED:
                self._progress.write(f"sba-run: refused {row.place}: {row.refusal}", sys.stderr)
        self.done += len(rows)
        self._progress.update(len(rows))
