"""The sentences that a benchmark reads."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

from sba_runtime.errors import InputError
from sba_runtime.reading import read_lines
from sba_train.pairs import Pair, PairFile

SENTENCES = Path(__file__).parent / "sentences.txt"
_REPLACED = re.compile(r"[A-Za-z]{7,}|(?<= )[A-Z][a-z]+|\d+")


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


def with_new_words(sentences: Sequence[str], seed: int = 0) -> Iterator[str]:
    """The sentences, over and over, with each name, figure and long word invented anew."""
    draw = random.Random(seed)

    def invented(match: re.Match[str]) -> str:
        if match[0].isdigit():
            return str(draw.randrange(10**6))
        word = "".join(draw.choices(ascii_lowercase, k=6)) + match[0][-2:].lower()
        return word.title() if match[0][0].isupper() else word

    return (_REPLACED.sub(invented, sentence) for sentence in cycle(sentences))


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
