"""Parse rows once, on every core. A shard is named by its rows and their parser.

So other runs find it, a killed run keeps what it has parsed, and a file that has grown is parsed
only from near its former end.
"""

import hashlib
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from filelock import FileLock
from platformdirs import user_cache_path

from sba_runtime.workers import Workers

from . import pipeline_files
from .pairs import Pair, Row
from .shards import Entry, Shard, write_shard

MAX_TARGET_WORDS = 40
_LAYOUT = 2  # Raise it when a shard's content changes between releases.
_SUFFIX = ".sba-pairs"
_KEPT_SECONDS = 30 * 24 * 3600
_ROWS_A_CORE = 512
_PARSED_AT_ONCE = 64


def default_folder() -> Path:
    """`SBA_CACHE`, or the user's own cache."""
    return Path(os.environ.get("SBA_CACHE") or user_cache_path("sba-summarizer"))


class _Parsing:
    """Rows with one target each to entries. Unpickling one loads the parser again."""

    def __init__(self, files: pipeline_files.Files) -> None:
        self._files = files
        self.parser = pipeline_files.open_parser(files)
        self.labels = [*self.parser.labels[:255], ""]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parsing, (self._files,)

    def __call__(self, rows: list[Row]) -> list[Entry]:
        entries = []
        for first in range(0, len(rows), _PARSED_AT_ONCE):
            pairs = list(map(Pair.of, rows[first : first + _PARSED_AT_ONCE]))
            sentences = self.parser.parse([pair.source for pair in pairs])
            for pair, sentence in zip(pairs, sentences, strict=True):
                words = self.parser.split(pair.targets[0])
                if words[-1:] in (["."], ["。"]):  # A headline has no full stop.
                    del words[-1]
                entries.append(Entry.of(sentence, words[: MAX_TARGET_WORDS + 1], self.labels))
        return entries


class Cache:
    """A folder of shards, which several runs can use at once."""

    def __init__(self, folder: Path, parser_files: pipeline_files.Files, cores: int) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        self.parsed = 0
        """How many rows were not in the cache."""
        self._job = _Parsing(parser_files)
        self.parser = self._job.parser
        self._workers = Workers(self._job, cores)
        self._at_once = _ROWS_A_CORE * cores
        releases = [_LAYOUT, version("sba-summarizer"), version("spacy")]
        self._salt = json.dumps([*releases, pipeline_files.digest(parser_files)]).encode()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """Stop the workers, and drop the shards that no run has used for a month."""
        self._workers.__exit__()
        for path in self.folder.glob(f"*{_SUFFIX}"):
            with suppress(OSError):  # Another run may have dropped it.
                if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    path.unlink()

    def shard(self, rows: list[Row], digest: bytes, advance: Callable[[int], object]) -> Shard:
        """An entry for each row. `digest` stands for the rows' texts."""
        path = self.folder / (hashlib.sha256(self._salt + digest).hexdigest()[:32] + _SUFFIX)
        with suppress(FileNotFoundError, ValueError):
            return self._reused(path, advance)
        with FileLock(self.folder / "parsing.lock"):
            with suppress(
                FileNotFoundError, ValueError
            ):  # The lock's last holder may have made it.
                return self._reused(path, advance)
            entries: list[Entry] = []
            for first in range(0, len(rows), self._at_once):
                entries += self._workers.run(rows[first : first + self._at_once])
                advance(len(entries) - first)
            write_shard(path, entries)
        self.parsed += len(rows)
        return Shard(path, self._job.labels)

    def _reused(self, path: Path, advance: Callable[[int], object]) -> Shard:
        shard = Shard(path, self._job.labels)
        with suppress(OSError):  # A shared cache may be another user's.
            path.touch()
        advance(len(shard.index))
        return shard
