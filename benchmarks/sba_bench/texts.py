"""The sentences that a benchmark reads."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sba_runtime.errors import InputError
from sba_runtime.reading import read_lines
from sba_train.pairs import Pair, PairFile

SENTENCES = Path(__file__).parent / "sentences.txt"


class Text(NamedTuple):
    """A sentence, and its length in the words and marks that the network reads."""

    source: str
    length: int


def read_sentences(path: Path, encoding: str, limit: int | None = None) -> list[Pair]:
    """The first distinct sentences of a text file, or of JSON Lines with or without targets."""
    if not (found := list(islice(_distinct(_rows(path, encoding)), limit))):
        raise InputError(f"{path} has no sentences")
    return found


def read_outputs(path: Path, encoding: str, pairs: int) -> list[str]:
    """A system's headlines, one for each pair."""
    lines = list(read_lines(path, encoding))
    if len(lines) < pairs or any(map(str.strip, lines[pairs:])):
        raise InputError(f"{path} has {len(lines)} lines, but there are {pairs} pairs")
    return lines[:pairs]


def write_lines(path: Path, sentences: Iterable[str]) -> None:
    """Write a scratch input for `sba-run`."""
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(" ".join(sentence.split()) + "\n" for sentence in sentences)


def _distinct(rows: Iterator[Pair]) -> Iterator[Pair]:
    seen = {""}
    for row in rows:
        if (key := " ".join(row.source.split())) not in seen:
            seen.add(key)
            yield row


def _rows(path: Path, encoding: str) -> Iterator[Pair]:
    if ".jsonl" in path.name.lower():
        return PairFile(path, encoding=encoding, need_targets=False).pairs()
    lines = enumerate(read_lines(path, encoding), 1)
    return (Pair(number, line, [], line, [], masked=False) for number, line in lines)
