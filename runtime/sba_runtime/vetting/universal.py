"""The checks for a language other than English. They need no word list."""

import re
from itertools import pairwise

from ..rendering import Draft
from ..rules import dangles
from ..spelling import fold_all
from .source import Tree

# With its sign, currency and scale: "-3.5%", "$5", "30万亿".
_FIGURE = re.compile(
    r"(?:(?<![0-9A-Za-z%])[-\u2212\uff0d负])?[$£€¥]?\d+(?:[.,:]\d+)*[多余]?[十百千万萬亿億%\uff05]*"
)


def universal_fault(draft: Draft, tree: Tree, source: str) -> str | None:
    """What is wrong with a headline of `source`."""
    keys = fold_all(draft.words)
    if not keys or dangles(keys[-1], english=False):
        return "unfinished"
    if not any(place is not None and tree.keys[place][0].isalnum() for place in draft.places):
        return "nothing of the source"
    if not set(_FIGURE.findall(draft.text)) <= set(_FIGURE.findall(source)):
        return "figure changed"
    if "neg" in tree.labels and (fault := _negation_fault(draft.places, tree)):
        return fault
    return "repetition" if len(set(pairwise(keys))) < len(keys) - 1 else None


def _negation_fault(places: list[int | None], tree: Tree) -> str | None:
    """A word that the parser labels as a negation comes with its head, or neither comes."""
    for word, label in enumerate(tree.labels):
        if label == "neg" and (word in places) != (tree.heads[word] in places):
            return "negation moved" if word in places else "negation dropped"
    return None
