"""What the parser hands to the network."""

from dataclasses import dataclass, field

from .spelling import fold_all

MAX_WORDS = 100
"""How many words of a text the network reads, punctuation included."""


@dataclass(frozen=True, slots=True)
class Sentence:
    """A parsed text. A word is a spaCy token, or several that print as one, like "anti-war"."""

    words: list[str]
    spans: list[tuple[int, int]]
    """Each word's place in the original text."""
    spaced: list[bool]
    """Whether a space comes before each word."""
    heads: list[int]
    """Each word's head; a root is its own."""
    labels: list[str]
    truncated: bool = False
    keys: list[str] = field(init=False)
    """The words, folded."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "keys", fold_all(self.words))
