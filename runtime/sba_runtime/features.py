"""Sentences to the padded arrays that the network reads, for the runtime and training alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .parsing import Sentence
from .vocabulary import UNKNOWN, Vocabulary

Array = NDArray[Any]
Arrays = dict[str, Array]
"""Graph inputs by name. docs/bundle.md lists their shapes."""

FAMILY_GROUPS = ("leaves", "small", "large")
"""A family is a word and its dependents. Grouping them by size spares the GRU most padding."""
_SMALL_FAMILY = 3

ENCODER_INPUTS = ("word_ids", "lengths", "mean_weights", "copy_weights")
STRUCTURE_INPUTS = (
    "label_ids",
    "family_places",
    *(f"{group}_{part}" for group in FAMILY_GROUPS for part in ("members", "sizes")),
)


class Source(NamedTuple):
    """One sentence as ids."""

    word_ids: Sequence[int]
    copy_ids: Sequence[int]
    label_ids: Sequence[int]
    heads: Sequence[int]


def encode(sentence: Sentence, vocabulary: Vocabulary) -> Source:
    """Look a sentence up."""
    word_ids = vocabulary.word_ids(sentence.words)
    copy_ids = vocabulary.copy_ids(sentence.words, word_ids)
    return Source(word_ids, copy_ids, vocabulary.label_ids(sentence.labels), sentence.heads)


def families(heads: Sequence[int], offset: int = 0) -> list[list[int]]:
    """For each word, itself and its direct dependents, in sentence order."""
    members: list[list[int]] = [[] for _ in heads]
    for word, head in enumerate(heads):
        members[word].append(offset + word)
        if head != word:
            members[head].append(offset + word)
    return members


def pad(rows: Sequence[Sequence[float]], width: int, filler: float, dtype: type) -> Array:
    """Stack rows of different lengths."""
    return np.array([[*row, *[filler] * (width - len(row))] for row in rows], dtype)


def collate(sources: Sequence[Source]) -> Arrays:
    """Pad non-empty sentences into one batch."""
    lengths = [len(source.word_ids) for source in sources]
    width = max(lengths)
    copy_ids = pad([source.copy_ids for source in sources], width, UNKNOWN, np.int64)
    real = copy_ids != UNKNOWN
    repeats = (copy_ids[:, :, None] == copy_ids[:, None, :]).sum(axis=2, dtype=np.float32)
    sizes = np.array(lengths, np.int32)
    return {
        "word_ids": pad([source.word_ids for source in sources], width, 0, np.int64),
        "label_ids": pad([source.label_ids for source in sources], width, 0, np.int64),
        "copy_ids": copy_ids[:, None],
        "lengths": sizes,
        "mean_weights": (real / sizes[:, None].astype(np.float32))[:, :, None],
        "copy_weights": (real / repeats)[:, :, None],
        "padding_bias": np.where(real, np.float32(0), np.float32(-np.inf))[:, None],
        **_collate_families(sources, width),
    }


def _collate_families(sources: Sequence[Source], width: int) -> Arrays:
    groups: list[list[list[int]]] = [[] for _ in FAMILY_GROUPS]
    owners: list[list[int]] = [[] for _ in FAMILY_GROUPS]
    for row, source in enumerate(sources):
        for word, members in enumerate(families(source.heads, row * width), row * width):
            group = (len(members) > 1) + (len(members) > _SMALL_FAMILY)
            groups[group].append(members)
            owners[group].append(word)

    places = np.zeros(len(sources) * width, np.int64)
    arrays = {"family_places": places.reshape(-1, width)}
    first = 0
    for name, rows, words in zip(FAMILY_GROUPS, groups, owners, strict=True):
        rows = rows or [[0]]  # A GRU cannot run on nothing; no word points at this row.
        sizes = list(map(len, rows))
        arrays[f"{name}_members"] = pad(rows, max(sizes), 0, np.int64)
        arrays[f"{name}_sizes"] = np.array(sizes, np.int32)
        places[words] = range(first, first + len(words))
        first += len(rows)
    return arrays
