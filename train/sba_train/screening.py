"""Which rows can be trained on, and what to tell the user of the rest."""

import re
from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sba_runtime.errors import InputError
from sba_runtime.language import Language
from sba_runtime.records import HeaderError
from sba_runtime.spelling import UNSPACED

from .pairs import PairFile, Row
from .reporting import say

EMPTY = "an empty source or target"
_NO_VALUE = frozenset(r"NULL null None NaN nan NA N/A n/a #N/A #REF! #VALUE! \N".split())
"""What databases and spreadsheets write for an empty cell."""
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SCRIPT_SAMPLE = 200
_LINES_SHOWN = 10
_FAULTS_SHOWN = 5
_ADVICE = "name the columns with --source-column and --target-column, or pass --targets"


class Skipped(NamedTuple):
    """A row that was left out."""

    path: Path
    line: int
    reason: str


def check(file: PairFile, language: Language) -> int:
    """Refuse a file that is mostly unreadable; return how many entries it makes."""
    for path in (file.path, *file.parallel):
        if path == Path("-") or path.is_fifo() or path.is_char_device():
            raise InputError(
                f"{path} is a pipe; training reads its pairs twice, so it needs a file"
            )
    entries = rows = unreadable = 0
    first = None
    try:
        for row in file.rows():
            rows += 1
            entries += len(single(row))
            unreadable += bool(row.fault)
            first = first or (row if row.fault else None)
    except HeaderError as error:
        raise InputError(f"{error}; {_ADVICE}") from None
    if first and first.fault and 2 * unreadable > rows:
        advice = f"; {_ADVICE}" if first.fault.startswith("no field") else ""
        raise InputError(
            f"{file.path}, line {first.line}: {first.fault}; "
            f"{unreadable} of its {rows} rows cannot be read{advice}"
        )
    if not entries:
        raise InputError(f"{file.path} has no row with both a source and a target")
    _check_script(file, language)
    return entries


def _check_script(file: PairFile, language: Language) -> None:
    """Under a parser that splits at spaces, each Chinese clause would be one unknown word."""
    text = "".join(row.source for row in islice(file.rows(), _SCRIPT_SAMPLE))
    if language.uses_spaces and 2 * len(_UNSPACED.findall(text)) > sum(map(str.isalpha, text)):
        raise InputError(
            f"{file.path} is in a script that the parser's language ({language.code}) does not "
            "use; name a parser for it, such as --parser zh_core_web_sm"
        )


def single(row: Row) -> list[Row]:
    """A row for each target that has a word, if the source has one."""
    if not _has_word(row.source):
        return []
    return [Row(row.line, row.source, [target]) for target in row.targets if _has_word(target)]


def _has_word(text: str) -> bool:
    return any(map(str.isalnum, text)) and text.strip() not in _NO_VALUE


def report(skipped: list[Skipped]) -> None:
    """Count each file's skipped rows by their reason, and name the first of them."""
    files: defaultdict[Path, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for path, line, reason in skipped:
        files[path][reason].append(line)
    for path, reasons in files.items():
        groups = sorted(reasons.items(), key=lambda group: -len(group[1]))
        for reason, lines in groups[:_FAULTS_SHOWN]:
            shown = ", ".join(map(str, lines[:_LINES_SHOWN]))
            more = ", ..." if len(lines) > _LINES_SHOWN else ""
            say(f"{path}: skipped {len(lines)} (line {shown}{more}): {reason}")
        if rest := sum(len(lines) for _, lines in groups[_FAULTS_SHOWN:]):
            say(f"{path}: skipped {rest} for other reasons")
