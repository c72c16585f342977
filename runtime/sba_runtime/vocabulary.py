"""Words to ids.

Ids below `output_size` are words that the model can write by itself. A source word outside
them is copied under the id `output_size + place`, where `place` is its first occurrence.
"""

import re
from collections.abc import Sequence
from typing import Any

END = 0
"""Ends a headline, starts the decoder and pads."""
UNKNOWN = 1
SPECIAL_WORDS = ("<end of text>", "<unknown word>")  # No text splits into these.
RARE_WORD = "unk"
"""What corpora write for a word that they left out. No headline may have it."""

_STRAIGHTENED = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011", "''\"\"--")
_DIGIT = re.compile(r"\d")


def fold(word: str) -> str:
    """What two spellings share when they are the same word: "U.S." and "u.s."."""
    return word.lower() if word.isascii() else word.lower().translate(_STRAIGHTENED)


def lookup_key(word: str) -> str:
    """What two words share when they have the same embedding: "4.2" and "3.5"."""
    return word.lower() if word.isalpha() else _DIGIT.sub("0", fold(word))


class Vocabulary:
    """The output words as they are usually printed, the input-only keys, and the arc labels."""

    def __init__(self, outputs: list[str], inputs: list[str], labels: list[str]) -> None:
        self.outputs = outputs
        self.inputs = inputs
        self.labels = labels
        self.output_size = len(outputs)
        self.keys = [*map(lookup_key, outputs), *inputs]
        self._ids = {key: index for index, key in enumerate(self.keys)}
        self._label_ids = {label: index for index, label in enumerate(labels, 1)}

    def as_dict(self) -> dict[str, Any]:
        """The constructor's arguments, as plain data."""
        return {"outputs": self.outputs, "inputs": self.inputs, "labels": self.labels}

    def word_ids(self, words: Sequence[str]) -> list[int]:
        """The row of each word in the embedding table."""
        find = self._ids.get
        return [find(lookup_key(word), UNKNOWN) for word in words]

    def label_ids(self, labels: Sequence[str]) -> list[int]:
        """The id of each dependency label; 0 for one not seen in training."""
        return [self._label_ids.get(label, 0) for label in labels]

    def copy_ids(self, words: Sequence[str], word_ids: Sequence[int]) -> list[int]:
        """The id under which each source word would appear in a headline."""
        size = self.output_size
        slots: dict[str, int] = {}
        return [
            index if UNKNOWN < index < size else slots.setdefault(fold(word), size + place)
            for place, (word, index) in enumerate(zip(words, word_ids, strict=True))
        ]
