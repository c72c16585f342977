"""A sentence's tree in the form that the checks walk, and a headline laid over it."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from ..rendering import Draft
from ..sentence import Sentence
from ..spelling import fold_all
from .english import FUNCTION_WORDS, stem

SUBJECTS = frozenset({"nsubj", "nsubjpass", "csubj"})
_CLAUSES = frozenset("ROOT ccomp xcomp advcl relcl acl pcomp csubj parataxis".split())


class Tree:
    """Words are named by their places in the sentence."""

    def __init__(self, sentence: Sentence) -> None:
        self.words, self.heads, self.labels = sentence.words, sentence.heads, sentence.labels
        self.keys = sentence.keys
        self.children: list[list[int]] = [[] for _ in self.heads]
        for place, head in enumerate(self.heads):
            if head != place:
                self.children[head].append(place)

    def key(self, place: int) -> str:
        """A folded word, or nothing beyond either end."""
        return self.keys[place] if 0 <= place < len(self.keys) else ""

    def dependents(self, place: int, labels: Container[str]) -> list[int]:
        """The direct dependents that have one of these labels."""
        return [child for child in self.children[place] if self.labels[child] in labels]

    def below(self, place: int, but: Container[str] = ()) -> list[int]:
        """A word and all that depends on it, short of the branches with these labels."""
        found = [place]
        for each in found:
            found += [child for child in self.children[each] if self.labels[child] not in but]
        return found

    def above(self, place: int) -> Iterator[int]:
        """A word's head, that one's head, and so on to the root."""
        while place != (place := self.heads[place]):
            yield place

    def is_verb(self, place: int) -> bool:
        """Whether a word heads a clause."""
        while self.labels[place] == "conj" and self.heads[place] != place:
            place = self.heads[place]
        return self.labels[place] in _CLAUSES


class Overlay(NamedTuple):
    """A headline, word by word, with the source's word behind each."""

    tree: Tree
    draft: Draft
    keys: list[str]
    origins: list[int | None]
    """The word that was copied or inflected; None for one that the model chose freely."""

    @classmethod
    def of(cls, draft: Draft, tree: Tree) -> "Overlay":
        """Find the inflected words: "approves" for "approved"."""
        keys = fold_all(draft.words)
        origins = draft.places.copy()
        for index, place in enumerate(origins):
            if place is None and keys[index] not in FUNCTION_WORDS:
                root = stem(keys[index])
                same = [
                    at
                    for at, key in enumerate(tree.keys)
                    if key[0] == root[0] and stem(key) == root
                ]
                origins[index] = max(same, key=tree.is_verb, default=None)
        return cls(tree, draft, keys, origins)

    def key(self, index: int) -> str:
        """A folded word of the headline, or nothing beyond either end."""
        return self.keys[index] if 0 <= index < len(self.keys) else ""
