"""From a run's files to its corpus: check them, parse them, and hold pairs out."""

import hashlib
import heapq
import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Never

import numpy as np
from tqdm import tqdm

from sba_runtime.errors import InputError
from sba_runtime.features import Array

from .cache import Cache
from .corpus import PLACE, Corpus
from .pairs import PairFile, Row
from .reporting import say
from .screening import EMPTY, Skipped, check, report, single
from .shards import Shard

_SHARD_ROWS = 50_000
_HELD_OUT_SHARE = 0.05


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
    total = sum(check(file, cache.parser.language) for file in (*main, *related, *dev))
    with tqdm(desc="parsing", total=total, unit=" pairs", leave=False, disable=None) as progress:
        loader = _Loader(cache, progress, dev_size)
        first = loader.load(main, style=0, sample=not dev)
        others = [loader.load([file], style) for style, file in enumerate(related, 1)]
        given = loader.load(dev, style=0) if dev else None
    report(loader.skipped)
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
            if not (usable := single(row)):
                self.skipped.append(Skipped(file.path, row.line, row.fault or EMPTY))
            yield from usable

    def _add(self, file: PairFile, rows: list[Row], style: int) -> Array:
        digest = hashlib.sha256()
        for row in rows:
            digest.update(json.dumps([row.source, *row.targets]).encode())
        self.fingerprint.update(digest.digest())
        shard = self._cache.shard(rows, digest.digest(), self._progress.update)
        places = np.zeros(len(rows), PLACE)
        places["shard"], places["style"] = len(self.shards), style
        places["entry"] = range(len(rows))
        for name in ("hash", "source_length", "target_length"):
            places[name] = shard.index[name]
        self.shards.append(shard)
        empty = (places["source_length"] == 0) | (places["target_length"] == 0)  # A bare dateline.
        self.skipped += [Skipped(file.path, rows[at].line, EMPTY) for at in empty.nonzero()[0]]
        return np.delete(places, empty)
