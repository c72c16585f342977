"""Reduce the ways one text can be spelled to one, and remember where each character was."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from .spelling import UNSPACED

MAX_CHARACTERS = 1000
"""How much of a text is read. It also bounds the time that spaCy spends on one huge token."""

MAX_SCANNED = 20 * MAX_CHARACTERS  # Leaves room for indentation and decomposed accents.
_INVISIBLE = frozenset({"Cc", "Cf", "Cs"})
_BROKEN_AT_HYPHEN = re.compile(r"[^\W\d]-[ \t]{0,9}[\r\n]\s{0,20}[^\W\d]")  # By hard wrapping.
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[mK]")  # As grep --color leaves in a pipe.
_JOINERS = "\u200c\u200d"  # Part of the spelling in emoji and in some scripts.


class CleanText(NamedTuple):
    """A text in NFC, with single spaces and no invisible characters."""

    text: str
    starts: Sequence[int]
    """Where each character starts in the original."""
    ends: Sequence[int]
    truncated: bool

    def in_original(self, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Where the original has these parts of the text."""
        if isinstance(self.starts, range) and self.starts.start == 0:
            return spans
        return [(self.starts[start], self.ends[end - 1]) for start, end in spans]

    def part(self, start: int, end: int, truncated: bool) -> "CleanText":
        """Some of the text."""
        cut = slice(start, end)
        return CleanText(self.text[cut], self.starts[cut], self.ends[cut], truncated)

    def moved(self, offset: int) -> "CleanText":
        """The same text, where the original has `offset` more characters before it."""
        starts, ends = ([place + offset for place in each] for each in (self.starts, self.ends))
        return self._replace(starts=starts, ends=ends)


def clean(original: str) -> CleanText:
    """Clean a text, and cut it after the last whole word within `MAX_CHARACTERS`."""
    text = original[:MAX_SCANNED]
    starts: Sequence[int]
    ends: Sequence[int]
    if text.isascii() and text.isprintable() and "  " not in text and not text.startswith(" "):
        starts, ends = range(len(text)), range(1, len(text) + 1)
    else:
        text, starts, ends = _rewrite(text)
    text = text.rstrip(" ")
    truncated = len(text) > MAX_CHARACTERS or bool(original[MAX_SCANNED:].strip())
    if len(text) > MAX_CHARACTERS:
        text = re.sub(rf" [^\s{UNSPACED}]*$", "", text[: MAX_CHARACTERS + 1])[:MAX_CHARACTERS]
    return CleanText(text, starts, ends, truncated)


def _rewrite(original: str) -> tuple[str, list[int], list[int]]:
    characters: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    colours = {at for code in _COLOUR_CODE.finditer(original) for at in range(*code.span())}
    for place, character in enumerate(original):
        if place in colours:
            continue
        if character.isspace():
            if not characters or characters[-1] == " ":
                continue
            if characters[-1] == "-" and _BROKEN_AT_HYPHEN.match(original, max(ends[-1] - 2, 0)):
                continue
            character = " "
        elif not character.isascii() or not character.isprintable():
            joins = character in _JOINERS and characters and not characters[-1].isascii()
            if unicodedata.category(character) in _INVISIBLE and not joins:
                continue
            joined = unicodedata.normalize("NFC", "".join(characters[-1:]) + character)
            if characters and len(joined) == 1:
                characters[-1], ends[-1] = joined, place + 1
                continue
        if len(characters) > MAX_CHARACTERS + 1:  # Enough to show that the text is too long.
            break
        characters.append(character)
        starts.append(place)
        ends.append(place + 1)
    return "".join(characters), starts, ends
