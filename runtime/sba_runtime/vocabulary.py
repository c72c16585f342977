"""Words to ids.

Ids below `output_size` are words that the model can write by itself. A source word outside
them is copied under the id `output_size + place`, where `place` is its first occurrence.
"""

from collections.abc import Sequence
from itertools import count, repeat
from typing import Any

from .sentence import MAX_WORDS
from .spelling import fold, fold_all, lookup_key

END = 0
"""Ends a headline, starts the decoder and pads."""
UNKNOWN = 1
SPECIAL_WORDS = ("<end of text>", "<unknown word>")  # No text splits into these.
RARE_WORD = "unk"
"""What corpora write for a word that they left out. No headline may have it."""


class Vocabulary:
    """The output words as they are usually printed, the input-only keys, and the arc labels.

    `common` lists the input-only keys that are usually printed in lower case.
    """

    def __init__(
        self, outputs: list[str], inputs: list[str], labels: list[str], common: Sequence[str] = ()
    ) -> None:
        self.outputs = outputs
        self.inputs = inputs
        self.labels = labels
        self.common = list(common)
        self._lower_case = frozenset([*common, *filter(str.islower, outputs)])
        self.output_size = len(outputs)
        self.id_count = self.output_size + MAX_WORDS
        self.keys = [*map(lookup_key, outputs), *inputs]
        self._ids = {key: index for index, key in enumerate(self.keys)}
        self._label_ids = {label: index for index, label in enumerate(labels, 1)}

    def as_dict(self) -> dict[str, Any]:
        """The constructor's arguments, as plain data."""
        return {name: getattr(self, name) for name in ("outputs", "inputs", "labels", "common")}

    def is_common(self, word: str) -> bool:
        """Whether a word is usually in lower case in the middle of a sentence."""
        return fold(word) in self._lower_case

    def word_ids(self, words: Sequence[str]) -> list[int]:
        """The row of each word in the embedding table."""
        find = self._ids.get
        return [find(key) or find(lookup_key(key), UNKNOWN) for key in fold_all(words)]

    def label_ids(self, labels: Sequence[str]) -> list[int]:
        """The id of each dependency label; 0 for one not seen in training."""
        return list(map(self._label_ids.get, labels, repeat(0)))

    def copy_ids(self, keys: Sequence[str], word_ids: Sequence[int]) -> list[int]:
        """The id under which each folded source word would appear in a headline."""
        size = self.output_size
        slots: dict[str, int] = {}
        return [
            index if UNKNOWN < index < size else slots.setdefault(key, place)
            for place, key, index in zip(count(size), keys, word_ids)
        ]
