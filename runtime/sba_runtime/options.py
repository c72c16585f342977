"""What a caller can ask of a search. docs/usage.md explains each option."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypedDict

from .cleaning import clean
from .errors import OptionError
from .language import Language
from .limits import MAX_BEAM_SIZE, MAX_HYPOTHESES, check_count
from .spelling import UNSPACED, fold

MAX_HEADLINE_TOKENS = 24
USUAL_PENALTY = 1.0


class MoreOptions(TypedDict, total=False):
    """The options that are given by keyword only."""

    length_penalty: float | None
    num_hypotheses: int
    copy_only: bool
    banned_words: Iterable[str]


@dataclass(frozen=True)
class Options:
    """How to search."""

    beam_size: int = 5
    max_words: int | None = None
    max_chars: int | None = None
    length_penalty: float | None = None
    num_hypotheses: int = 1
    copy_only: bool = False
    banned_words: Iterable[str] = ()

    def __post_init__(self) -> None:
        check_count("beam_size", self.beam_size, MAX_BEAM_SIZE)
        check_count("num_hypotheses", self.num_hypotheses, MAX_HYPOTHESES)
        for name, limit in (("max_words", self.max_words), ("max_chars", self.max_chars)):
            if limit is not None:
                check_count(name, limit)
        if not isinstance(self.penalty, int | float) or not 0 <= self.penalty <= 4:
            raise OptionError("length_penalty must be a number from 0 to 4")
        if not isinstance(self.copy_only, bool):
            raise OptionError("copy_only must be True or False")
        if self.banned_words is not Options.banned_words:
            object.__setattr__(self, "banned_words", _folded(self.banned_words))

    @property
    def penalty(self) -> float:
        """The length penalty in force."""
        return USUAL_PENALTY if self.length_penalty is None else self.length_penalty

    def for_language(self, language: Language) -> "Options":
        """Under the usual penalty, Chinese headlines come out a fifth shorter than editors'."""
        if self.length_penalty is None and language.code == "zh":
            return replace(self, length_penalty=1.4)
        return self

    def fits(self, headline: str, count: int | None = None) -> bool:
        """Whether a text is within the limits. Without a `count`, spaces divide its words."""
        words, chars = self.max_words or math.inf, self.max_chars or math.inf
        return (count or len(headline.split())) <= words and len(headline) <= chars

    def bans(self, text: str) -> bool:
        """Whether a text has a banned word or phrase, alone or in a compound like "anti-war"."""
        if not self.banned_words:
            return False
        parts = _parts(text)
        return any(
            " ".join(parts[start : start + size]) in self._banned
            for size in self._phrase_sizes
            for start in range(len(parts))
        )

    @cached_property
    def _banned(self) -> frozenset[str]:
        return frozenset(" ".join(_parts(phrase)) for phrase in self.banned_words)

    @cached_property
    def _phrase_sizes(self) -> set[int]:
        return {phrase.count(" ") + 1 for phrase in self._banned}

    @property
    def steps(self) -> int:
        """The most steps that a search takes: one for each token, and one to end."""
        return min(self.max_words or MAX_HEADLINE_TOKENS, MAX_HEADLINE_TOKENS) + 1


def _parts(text: str) -> list[str]:
    return re.findall(rf"[^\W{UNSPACED}]+|[^\s-]", fold(text))


def _folded(phrases: Iterable[str]) -> frozenset[str]:
    is_list = isinstance(phrases, Iterable) and not isinstance(phrases, str)
    listed = list(phrases) if is_list else [None]
    texts = [phrase for phrase in listed if isinstance(phrase, str)]
    if len(texts) < len(listed):
        raise OptionError("banned_words must be a list of words or phrases")
    return frozenset(filter(None, (clean(phrase).text for phrase in texts)))
