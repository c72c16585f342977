"""Parsed pairs on disk, read through a memory map. They hold words, so any vocabulary fits.

A shard is its entries' bytes, then an `INDEX` row for each entry, then the count of entries.
"""

import mmap
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sba_runtime.files import replacing
from sba_runtime.sentence import Sentence

INDEX = np.dtype(
    [("end", "<u4"), ("hash", "<u4"), ("source_length", "u1"), ("target_length", "u1")]
)
_COUNT_BYTES = 4


class Entry(NamedTuple):
    """A pair as it is stored: each word's head, label and space, then all the words."""

    content: bytes
    hash: int
    """Of the source's words, as the model reads them."""
    source_length: int
    target_length: int

    @classmethod
    def of(cls, sentence: Sentence, target: list[str], labels: Sequence[str]) -> "Entry":
        """`labels` is the parser's list, with "" for any other label at its end."""
        ids = [labels.index(label if label in labels else "") for label in sentence.labels]
        content = bytes([*sentence.heads, *ids, *sentence.spaced])
        words = "\n".join([*sentence.words, *target]).encode()
        read = zlib.crc32("".join(sentence.keys).encode())
        return cls(content + words, read, len(sentence.words), len(target))


def write_shard(path: Path, entries: Sequence[Entry]) -> None:
    """Write the file atomically."""
    ends = np.cumsum([len(entry.content) for entry in entries])
    index = np.array([(end, *entry[1:]) for end, entry in zip(ends, entries, strict=True)], INDEX)
    with replacing(path, sole_writer=True) as file:
        file.writelines(entry.content for entry in entries)
        file.write(index.tobytes() + len(index).to_bytes(_COUNT_BYTES, "little"))


class Shard:
    """An open shard. A damaged file raises `ValueError`."""

    def __init__(self, path: Path, labels: Sequence[str]) -> None:
        with path.open("rb") as file:
            self._content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        count = int.from_bytes(self._content[-_COUNT_BYTES:], "little")
        start = len(self._content) - _COUNT_BYTES - count * INDEX.itemsize
        self.index = np.frombuffer(self._content, INDEX, count, start)
        if not count or self.index["end"][-1] != start:
            raise ValueError(f"{path} is damaged")
        self._labels = labels

    def pair(self, entry: int) -> tuple[Sentence, list[str]]:
        """The parsed source, without its spans, and the target's words."""
        end, _, size, _ = self.index.item(entry)
        content = self._content[self.index.item(entry - 1)[0] if entry else 0 : end]
        words = content[3 * size :].decode().split("\n")
        sentence = Sentence(
            words=words[:size],
            spans=[(0, 0)] * size,
            spaced=list(map(bool, content[2 * size : 3 * size])),
            heads=list(content[:size]),
            labels=[self._labels[label] for label in content[size : 2 * size]],
        )
        return sentence, words[size:]
