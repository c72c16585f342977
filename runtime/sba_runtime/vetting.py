"""Checks on a finished headline, for what the step's word-by-word rules cannot see."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from .headline import Token
from .parsing import Sentence
from .rules import NUMBER_WORDS, UNITS, dangles
from .vocabulary import fold

_CANNOT_OWN = frozenset("i we you they me us him her them 's ' , : ;".split())


def is_sound(tokens: Sequence[Token], sentence: Sentence) -> bool:
    """Whether a headline ends properly, and has the source's figures and no stray possessive."""
    words = [fold(token.text) for token in tokens]
    if not words or dangles(words[-1]) or _is_open_possessive(tokens[-1], sentence):
        return False
    # "US's" is fine, so this looks at the printed case.
    if any(
        owner.text in _CANNOT_OWN and fold(mark.text) == "'s" for owner, mark in pairwise(tokens)
    ):
        return False
    figures = set(_figures(words))
    return not figures or figures <= set(_figures(list(map(fold, sentence.words))))


def _figures(words: list[str]) -> Iterator[tuple[str, str]]:
    """Each figure with the word that scales it, if any: "300 billion" is not "300"."""
    for word, following in pairwise([*words, ""]):
        if word[-1].isdigit() or word in NUMBER_WORDS:
            yield word, following if following in UNITS else ""


def _is_open_possessive(last: Token, sentence: Sentence) -> bool:
    """Whether it stops at "America's" where the source has "America's banks"."""
    if fold(last.text) != "'s":
        return False
    if last.span is None:
        return True
    return sentence.labels[sentence.heads[sentence.spans.index(last.span)]] == "poss"
