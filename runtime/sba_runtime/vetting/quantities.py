"""Numbers of several words, which a headline takes whole or not at all."""

import re
from collections.abc import Iterator

from ..rules import NUMBER_WORDS
from .english import forms, words

_SHAPES = {
    **dict.fromkeys(NUMBER_WORDS, "W"),
    **dict.fromkeys(words("dozen hundred thousand million billion trillion mln bln bn"), "S"),
    **dict.fromkeys(forms("half quarter third fifth tenth"), "F"),
    **dict.fromkeys(words("percent percentage point"), "P"),
    **{"a": "a", "and": "n", "of": "o", "out": "u", "in": "i", "to": "t"},
    **{"between": "b", "from": "f"},
}
_AMOUNTS = frozenset(word for word, shape in _SHAPES.items() if shape in "WSF")
# One letter for each word: Digits, a group of Three, a number Word, a Scale, a Fraction, Percent.
_NUMBER = r"(?:(?:[DT]T*|WW?|a(?=S))(?:naF)?(?:S+(?:n?WW?)?)*)"
_QUANTITY = re.compile(
    rf"b{_NUMBER}n{_NUMBER}|(?<!f){_NUMBER}t{_NUMBER}|WiW|{_NUMBER}uo{_NUMBER}|Fo?a[SP]+|{_NUMBER}"
)


def is_figure(key: str) -> bool:
    """Whether a folded word is a number, with any sign, currency or percent mark."""
    return key[-1].isdigit() or key in NUMBER_WORDS or (key[-1] == "%" and len(key) > 1)


def is_part_of_a_quantity(key: str) -> bool:
    """Whether a word can make a headline state one."""
    return key in _AMOUNTS or key[-1] in "0123456789%"


def splits_quantity(headline: list[str], source: list[str]) -> bool:
    """Whether it has only some of "one in four", "2 000", "5 to 10" or "half a million"."""
    written = f" {' '.join(headline)} "
    for phrase in _phrases(source):
        own = (key for key in phrase if source.count(key) == phrase.count(key))
        if f" {' '.join(phrase)} " not in written and any(
            key in headline for key in own if is_part_of_a_quantity(key)
        ):
            return True
    return False


def _phrases(keys: list[str]) -> Iterator[list[str]]:
    shape = "".join(_SHAPES.get(key) or _digits(key) for key in keys)
    for found in _QUANTITY.finditer(shape):
        if found[0].strip("aS") not in ("", "D", "T", "W"):  # A scale is checked as a unit.
            yield keys[found.start() + found[0].startswith("b") : found.end()]


def _digits(key: str) -> str:
    if not is_figure(key):
        return "-"
    return "T" if len(key) == 3 and key.isdigit() else "D"
