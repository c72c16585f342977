"""Checks on a finished headline, for what the step's word-by-word rules cannot see."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .headline import Token
from .rules import NUMBER_WORDS, UNITS, dangles
from .sentence import Sentence
from .vocabulary import fold, fold_all

_CANNOT_OWN = frozenset("i we you they me us him her them 's ' , : ;".split())
_NOT = re.compile(r"(not|never|cannot|.+n't)$")
_NEGATIVE = re.compile(r"no$|no(ne|thing|body)|without|unable|unlikely|den[iy]|fail|refus|reject")
_COMPLEMENTS = frozenset({"acomp", "attr", "xcomp"})  # "not guilty", "not plan to sell"
_STEM = 4  # Letters that "raise" and "raises" must share.


def is_sound(tokens: Sequence[Token], sentence: Sentence) -> bool:
    """Whether a headline ends properly, says nothing twice, and keeps figures and negations."""
    words = fold_all([token.text for token in tokens])
    if not words or dangles(words[-1]) or _is_open_possessive(tokens[-1], sentence):
        return False
    # "US's" is fine, so this looks at the printed case.
    if any(
        owner.text in _CANNOT_OWN and fold(mark.text) == "'s" for owner, mark in pairwise(tokens)
    ):
        return False
    if len(set(pairwise(words))) < len(words) - 1:  # A pair of words comes twice.
        return False
    source = fold_all(sentence.words)
    if _drops_negation(words, source, sentence):
        return False
    figures = set(_figures(words))
    return not figures or figures <= set(_figures(source))


def _drops_negation(words: list[str], source: list[str], sentence: Sentence) -> bool:
    """Whether it has a word that the source only has under "not", and no negation of its own."""
    if not any(map(_NOT.match, source)):
        return False
    verbs = {
        head
        for before, word, head in zip(["", *source], source, sentence.heads, strict=False)
        if _NOT.match(word) and before != ","  # "a symptom, not the cause" negates no verb.
    }
    if not verbs or any(_NOT.match(word) or _NEGATIVE.match(word) for word in words):
        return False
    denied: set[str] = set()
    stated: set[str] = set()
    for place, (word, head, label) in enumerate(
        zip(source, sentence.heads, sentence.labels, strict=True)
    ):
        negated = place in verbs or (head in verbs and label in _COMPLEMENTS)
        (denied if negated else stated).add(word[:_STEM])
    return not (denied - stated).isdisjoint(word[:_STEM] for word in words)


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
