"""Sentences to the padded arrays that the network reads, for the runtime and training alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .sentence import Sentence
from .vocabulary import UNKNOWN, Vocabulary

Array = NDArray[Any]
Arrays = dict[str, Array]
"""Graph inputs by name. docs/bundle.md lists their shapes."""

FAMILY_GROUPS = ("small", "large")
"""A family is a word and its dependents. Grouping them by size spares the GRU most padding."""
_SMALL_FAMILY = 3
GROUP_INPUTS = [(f"{group}_members", f"{group}_sizes") for group in FAMILY_GROUPS]

MAX_BUDGET = 14
"""The longest headline that the model can be asked for. Few are longer anyway."""

PASSED_ON = ("embedded", "semantic_keys")
"""The encoder's outputs that only the structure graph reads."""


class Source(NamedTuple):
    """One sentence as ids."""

    word_ids: Sequence[int]
    copy_ids: Sequence[int]
    label_ids: Sequence[int]
    heads: Sequence[int]


def encode(sentence: Sentence, vocabulary: Vocabulary) -> Source:
    """Look a sentence up."""
    word_ids = vocabulary.word_ids(sentence.words)
    copy_ids = vocabulary.copy_ids(sentence.keys, word_ids)
    return Source(word_ids, copy_ids, vocabulary.label_ids(sentence.labels), sentence.heads)


def families(heads: Sequence[int], offset: int = 0) -> list[list[int]]:
    """For each word, itself and its direct dependents, in sentence order."""
    members: list[list[int]] = [[] for _ in heads]
    for word, head in enumerate(heads):
        members[word].append(offset + word)
        if head != word:
            members[head].append(offset + word)
    return members


def pad(rows: Sequence[Sequence[int]], width: int, filler: int) -> Array:
    """Stack rows of different lengths."""
    values = [filler] * (len(rows) * width)
    for start, row in zip(range(0, len(values), width), rows, strict=True):
        values[start : start + len(row)] = row
    return np.fromiter(values, np.int64, len(values)).reshape(-1, width)


def collate(sources: Sequence[Source], budgets: Sequence[int] = ()) -> Arrays:
    """Pad non-empty sentences into one batch. A budget is a headline's most tokens, or 0."""
    lengths = [len(source.word_ids) for source in sources]
    width = max(lengths)
    known = [budget if budget <= MAX_BUDGET else 0 for budget in budgets]
    return {
        "word_ids": pad([source.word_ids for source in sources], width, 0),
        "label_ids": pad([source.label_ids for source in sources], width, 0),
        "source_ids": pad([source.copy_ids for source in sources], width, UNKNOWN),
        "lengths": np.array(lengths, np.int32),
        "budgets": np.array(known or [0] * len(sources), np.int64),
        **_collate_families(sources, width),
    }


def _collate_families(sources: Sequence[Source], width: int) -> Arrays:
    groups: list[list[list[int]]] = [[] for _ in FAMILY_GROUPS]
    owners: list[list[int]] = [[] for _ in FAMILY_GROUPS]
    for row, source in enumerate(sources):
        for word, members in enumerate(families(source.heads, row * width), row * width):
            group = len(members) > _SMALL_FAMILY
            groups[group].append(members)
            owners[group].append(word)

    arrays = {}
    places = [0] * (len(sources) * width)
    first = 0
    for (members_name, sizes_name), rows, words in zip(GROUP_INPUTS, groups, owners, strict=True):
        rows = rows or [[0]]  # A GRU cannot run on nothing; no word points at this row.
        sizes = list(map(len, rows))
        arrays[members_name] = pad(rows, max(sizes), 0)
        arrays[sizes_name] = np.array(sizes, np.int32)
        for place, word in enumerate(words, first):
            places[word] = place
        first += len(rows)
    return arrays | {"family_places": np.array(places, np.int64).reshape(-1, width)}
