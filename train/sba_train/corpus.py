"""A run's pairs, and the order in which it takes them. Only their places are held in memory."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from sba_runtime.features import Array
from sba_runtime.sentence import Sentence

from .shards import Shard

PLACE = np.dtype(
    [
        ("shard", "u4"),
        ("entry", "u4"),
        ("hash", "u4"),
        ("style", "u2"),
        ("source_length", "u1"),
        ("target_length", "u1"),
    ]
)
"""Where a pair is, and what it is sorted by."""
_MOST_RELATED = 3
_BATCHES_SORTED_AT_ONCE = 100
_LENGTH_STEP = 4
"""Sources whose lengths round up to the same multiple of this go together."""


class TextPair(NamedTuple):
    """A parsed source, and its target's words."""

    sentence: Sentence
    target: list[str]
    style: int = 0


class Corpus(NamedTuple):
    """Each set is an array of `PLACE`s."""

    shards: Sequence[Shard]
    main: Array
    related: Sequence[Array]
    """Sets in other styles. In an epoch, none has over three times the main set's weight."""
    dev: Array

    def pairs(self, places: Array) -> Iterator[TextPair]:
        """Read pairs from their shards."""
        for first in range(0, len(places), 4096):
            for shard, entry, _, style, *_ in places[first : first + 4096].tolist():
                sentence, target = self.shards[shard].pair(entry)
                yield TextPair(sentence, target, style)

    def epoch_steps(self, size: int) -> int:
        """How many batches of this size make an epoch."""
        return -(-sum(map(self._share, (self.main, *self.related))) // size)

    def batches(self, size: int, seed: int, done: int = 0) -> Iterator[Array]:
        """Full batches without end, after the first `done`. The seed alone settles them."""
        first_epoch, skipped = divmod(done, self.epoch_steps(size))
        for epoch in count(first_epoch):
            yield from self._epoch(size, np.random.default_rng([seed, epoch]))[skipped:]
            skipped = 0

    def _epoch(self, size: int, draw: np.random.Generator) -> Array:
        """The main set and a fresh sample of each related one; a few come twice, to fill up."""
        samples = (part[draw.permutation(len(part))[: self._share(part)]] for part in self.related)
        places = np.concatenate([self.main, *samples])
        places = places[np.resize(draw.permutation(len(places)), self.epoch_steps(size) * size)]
        windows = np.arange(len(places)) // (size * _BATCHES_SORTED_AT_ONCE)
        groups = by_length(places, windows).reshape(-1, size)
        return groups[draw.permutation(len(groups))]

    def _share(self, part: Array) -> int:
        return min(len(part), _MOST_RELATED * len(self.main))


def by_length(places: Array, *first: Array) -> Array:
    """Sort pairs of like length together, so that a batch has little padding."""
    source = (places["source_length"] - 1) // _LENGTH_STEP
    # Up and down in turn, so that a batch that spans two source lengths has like targets too.
    target = places["target_length"] * np.where(source % 2, -1, 1)
    return places[np.lexsort([target, source, *first])]
