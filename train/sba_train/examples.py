"""Pairs as ids, and batches of them as tensors."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sba_runtime.features import Source, collate, encode, pad
from sba_runtime.spelling import fold_all
from sba_runtime.vocabulary import END, UNKNOWN, Vocabulary

from .cache import MAX_TARGET_WORDS
from .corpus import TextPair
from .network.sba import NO_TARGET

_BUDGETED = 0.25
_SLACK = (0, 0, 0, 1)


class Example(NamedTuple):
    """A pair as ids."""

    source: Source
    target_ids: Sequence[int]
    style: int
    text: TextPair | None = None
    """Only `Risk` reads it."""

    @classmethod
    def of(cls, pair: TextPair, vocabulary: Vocabulary) -> "Example":
        """Look both sides up. A target that had to be cut has no ending."""
        source = encode(pair.sentence, vocabulary)
        copies = dict(zip(pair.sentence.keys, source.copy_ids, strict=True))
        words = zip(fold_all(pair.target), vocabulary.word_ids(pair.target), strict=True)
        size = vocabulary.output_size
        ids = [copies.get(key, index if index < size else UNKNOWN) for key, index in words]
        return cls(source, [*ids, END][: MAX_TARGET_WORDS + 1], pair.style, pair)


def draw_budgets(examples: Sequence[Example], draw: random.Random) -> list[int]:
    """For some examples, a limit that the target keeps to; mostly a tight one."""
    return [
        len(example.target_ids) - 1 + draw.choice(_SLACK) if draw.random() < _BUDGETED else 0
        for example in examples
    ]


def to_tensors(
    examples: Sequence[Example], device: torch.device, budgets: Sequence[int] = ()
) -> dict[str, Tensor]:
    """The batch that `Sba` reads."""
    targets = [example.target_ids for example in examples]
    arrays = collate([example.source for example in examples], budgets)
    arrays["target_ids"] = pad(targets, max(map(len, targets)), NO_TARGET)
    arrays["style_ids"] = np.array([example.style for example in examples], np.int64)
    return {name: torch.from_numpy(values).to(device) for name, values in arrays.items()}
