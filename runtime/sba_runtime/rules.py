"""What a headline may say, as tables that the step graph applies."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from .features import Arrays, Source
from .parsing import Sentence
from .vocabulary import END, RARE_WORD, UNKNOWN, Vocabulary, fold

# Words that join others. They may come twice, and may not come last.
_LINKS = frozenset(
    "a an the and or but to of for from with at by as into than that its their his whose".split()
)
NUMBER_WORDS = frozenset(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty
    ninety""".split()
)
UNITS = frozenset("dozen hundred thousand million billion trillion mln bln bn percent pct".split())
_QUANTITIES = NUMBER_WORDS.union(
    UNITS,
    """dozens hundreds thousands millions billions half twice double triple first second third
    fourth fifth sixth seventh eighth ninth tenth""".split(),
)
_CLOSING_MARKS = frozenset("\"')]>?!%»")
_REPEATABLE = _CLOSING_MARKS | {"in", "on", "over", "'s"}  # May come twice, and last: "sworn in".
STRUCK_OUT = -1e30
"""Stands for -inf before `TopK`, whose inputs must be finite."""


class Rules:
    """Builds each sentence's tables over its ids: the output words, then the source's places."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._size = vocabulary.output_size
        self._bias = np.array(
            [STRUCK_OUT if _must_be_copied(word) else 0 for word in vocabulary.outputs], np.float32
        )
        self._bias[[END, UNKNOWN]] = STRUCK_OUT  # The step scores endings apart from the beam.
        self._limits = np.array([_limits(word) for word in vocabulary.outputs], np.float32)

    def tables(
        self, sentences: Sequence[Sentence], sources: Sequence[Source], width: int
    ) -> Arrays:
        """`word_bias` strikes words out; `word_limits` has a row of `_limits` for each id."""
        bias = np.zeros((len(sources), 1, self._size + width), np.float32)
        limits = np.zeros((len(sources), self._size + width, 4), np.float32)
        bias[:, 0, : self._size] = self._bias
        limits[:, : self._size] = self._limits
        for row, (sentence, source) in enumerate(zip(sentences, sources, strict=True)):
            ids = list(source.copy_ids)
            counts = Counter(ids)
            doubled = {first for first, second in pairwise(ids) if first == second}
            bias[row, 0, ids] = 0
            limits[row, ids] = [
                _limits(word, counts[index], index in doubled)
                for word, index in zip(sentence.words, ids, strict=True)
            ]
        return {"word_bias": bias, "word_limits": limits.reshape(-1, 4)}


def _must_be_copied(word: str) -> bool:
    """Names and quantities: a headline may have them only if its source does."""
    return word != word.lower() or not _QUANTITIES.isdisjoint(word.split("-"))


def _limits(word: str, in_source: int = 1, doubled: bool = False) -> tuple[float, ...]:
    """A word's quota, its quota right after itself, its characters, and the cost of ending on it.

    A word may follow itself only if it does so in the source, as in "Bora Bora".
    """
    key = fold(word)
    if key == RARE_WORD:
        return 0, 0, 0, 0
    cannot_end = dangles(key)
    quota = max(in_source, 2) if cannot_end or key in _REPEATABLE else in_source
    return quota, quota * doubled, len(word) + 1, -np.inf if cannot_end else 0


def dangles(key: str) -> bool:
    """Whether a headline cannot end on this folded word."""
    if key[-1].isalnum():
        return key in _LINKS
    return key.endswith("-") or not (key in _CLOSING_MARKS or any(map(str.isalnum, key)))
