"""When two spellings are the same word."""

import re
from collections.abc import Sequence

_STRAIGHTENED = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011", "''\"\"--")
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
"""For a character class: Thai, kana and Chinese characters, which no spaces divide into words."""
_DIGIT = re.compile(r"\d")


def fold(word: str) -> str:
    """What two spellings share when they are the same word: "U.S." and "u.s."."""
    return word.lower() if word.isascii() else word.lower().translate(_STRAIGHTENED)


def fold_all(words: Sequence[str]) -> list[str]:
    """`fold` for each word, in one pass. No word holds a line break."""
    return fold("\n".join(words)).split("\n") if words else []


def lookup_key(word: str) -> str:
    """What two words share when they have the same embedding: "4.2" and "3.5"."""
    return word.lower() if word.isalpha() else _DIGIT.sub("0", fold(word))
