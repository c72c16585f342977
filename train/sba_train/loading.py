"""From a run's files to its corpus: check them, parse them, and hold pairs out."""

import hashlib
import heapq
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Never

import numpy as np
from tqdm import tqdm

from sba_runtime.errors import InputError
from sba_runtime.features import Array
from sba_runtime.language import Language
from sba_runtime.spelling import UNSPACED

from .cache import Cache
from .corpus import PLACE, Corpus
from .pairs import PairFile, Row
from .reporting import say
from .shards import Shard

_SHARD_ROWS = 50_000
_HELD_OUT_SHARE = 0.05
_EMPTY = "an empty source or target"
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


class Loaded(NamedTuple):
    """A corpus, and what a run records of how it was made."""

    corpus: Corpus
    fingerprint: str
    """Changes with any pair, and not with where or how its file is saved."""
    skipped: list[Skipped]
    held_out: list[Row]


def load_corpus(
    main: Sequence[PairFile],
    related: Sequence[PairFile],
    dev: Sequence[PairFile],
    cache: Cache,
    dev_size: int,
) -> Loaded:
    """Read every file first, so that a bad one is found at once; then parse."""
    total = sum(_check(file) for file in (*main, *related, *dev))
    for file in (*main, *related, *dev):
        _check_script(file, cache.parser.language)
    with tqdm(desc="parsing", total=total, unit=" pairs", leave=False, disable=None) as progress:
        loader = _Loader(cache, progress, dev_size)
        first = loader.load(main, style=0, sample=not dev)
        others = [loader.load([file], style) for style, file in enumerate(related, 1)]
        given = loader.load(dev, style=0) if dev else None
    _report(loader.skipped)
    count = sum(len(shard.index) for shard in loader.shards)
    say(f"parsed {cache.parsed} pairs, and found {count - cache.parsed} in {cache.folder}")

    held_out = []
    if given is None:
        # By a hash of the source, so that no source is on both sides, and every run agrees.
        hashes = np.sort(first["hash"])
        last = hashes[min(dev_size, max(1, int(_HELD_OUT_SHARE * len(first)))) - 1]
        if last == hashes[-1]:
            raise InputError("there are too few different pairs to hold some out; pass --dev")
        given = first[first["hash"] <= last]
        first, *others = (part[~np.isin(part["hash"], given["hash"])] for part in (first, *others))
        held_out = [row for hashed, row in loader.lowest if hashed <= last]
    given = given[np.sort(given["hash"].argsort(kind="stable")[:dev_size])]
    corpus = Corpus(loader.shards, first, others, given)
    return Loaded(corpus, loader.fingerprint.hexdigest(), loader.skipped, held_out)


def _check(file: PairFile) -> int:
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
            entries += len(_single(row))
            unreadable += bool(row.fault)
            first = first or (row if row.fault else None)
    except InputError as error:
        advice = f"; {_ADVICE}" if " has no header " in str(error) else ""
        raise InputError(f"{error}{advice}") from None
    if first and first.fault and 2 * unreadable > rows:
        advice = f"; {_ADVICE}" if first.fault.startswith("no field") else ""
        raise InputError(
            f"{file.path}, line {first.line}: {first.fault}; "
            f"{unreadable} of its {rows} rows cannot be read{advice}"
        )
    if not entries:
        raise InputError(f"{file.path} has no row with both a source and a target")
    return entries


def _check_script(file: PairFile, language: Language) -> None:
    """Under a parser that splits at spaces, each Chinese clause would be one unknown word."""
    text = "".join(row.source for row in islice(file.rows(), _SCRIPT_SAMPLE))
    if language.uses_spaces and 2 * len(_UNSPACED.findall(text)) > sum(map(str.isalpha, text)):
        raise InputError(
            f"{file.path} is in a script that the parser's language ({language.code}) does not "
            "use; name a parser for it, such as --parser zh_core_web_sm"
        )


def _single(row: Row) -> list[Row]:
    """A row for each target that has a word, if the source has one."""
    if not _has_word(row.source):
        return []
    return [Row(row.line, row.source, [target]) for target in row.targets if _has_word(target)]


def _has_word(text: str) -> bool:
    return any(map(str.isalnum, text)) and text.strip() not in _NO_VALUE


class _Loader:
    """Collects shards, and what was noticed on the way."""

    def __init__(self, cache: Cache, progress: "tqdm[Never]", dev_size: int) -> None:
        self._cache, self._progress, self._dev_size = cache, progress, dev_size
        self.shards: list[Shard] = []
        self.skipped: list[Skipped] = []
        self.lowest: list[tuple[int, Row]] = []
        """The sampled rows with the lowest hashes."""
        self.fingerprint = hashlib.sha256()

    def load(self, files: Sequence[PairFile], style: int, sample: bool = False) -> Array:
        """The `PLACE` of each usable pair."""
        self.fingerprint.update(b"next set")
        parts = []
        for file in files:
            stream = self._usable(file)
            while rows := list(islice(stream, _SHARD_ROWS)):
                parts.append(self._add(file, rows, style))
                if sample:
                    kept = ((key, rows[at]) for at, key in parts[-1][["entry", "hash"]].tolist())
                    self.lowest = heapq.nsmallest(self._dev_size, [*self.lowest, *kept])
        if not len(places := np.concatenate(parts)):
            raise InputError(f"{files[0].path} has no row with both a source and a target")
        return places

    def _usable(self, file: PairFile) -> Iterator[Row]:
        for row in file.rows():
            if not (usable := _single(row)):
                self.skipped.append(Skipped(file.path, row.line, row.fault or _EMPTY))
            yield from usable

    def _add(self, file: PairFile, rows: list[Row], style: int) -> Array:
        digest = hashlib.sha256()
        for row in rows:
            digest.update(json.dumps([row.source, *row.targets]).encode())
        self.fingerprint.update(digest.digest())
        shard = self._cache.shard(rows, digest.digest(), self._progress.update)
        places = np.zeros(len(rows), PLACE)
        places["shard"], places["entry"], places["style"] = (
            len(self.shards),
            range(len(rows)),
            style,
        )
        for name in ("hash", "source_length", "target_length"):
            places[name] = shard.index[name]
        self.shards.append(shard)
        empty = (places["source_length"] == 0) | (places["target_length"] == 0)  # A bare dateline.
        self.skipped += [Skipped(file.path, rows[at].line, _EMPTY) for at in empty.nonzero()[0]]
        return np.delete(places, empty)


def _report(skipped: list[Skipped]) -> None:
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
