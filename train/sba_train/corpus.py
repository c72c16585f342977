"""Pairs to examples, and examples to batches."""

import random
import sys
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from sba_runtime.cleaning import clean
from sba_runtime.errors import InputError
from sba_runtime.features import Source, collate, encode, pad
from sba_runtime.parsing import Parser
from sba_runtime.sentence import Sentence
from sba_runtime.spelling import fold
from sba_runtime.vocabulary import END, UNKNOWN, Vocabulary

from .network.sba import NO_TARGET
from .pairs import read_pairs

MAX_TARGET_WORDS = 40
_MOST_RELATED = 3
_BUDGETED = 0.25
_SLACK = (0, 0, 0, 1)
_PARSED_AT_ONCE = 256
_BATCHES_SORTED_AT_ONCE = 100


class TextPair(NamedTuple):
    """A usable training row."""

    source: str
    target: list[str]
    style: int


class Example(NamedTuple):
    """A row as ids."""

    source: Source
    target_ids: Sequence[int]
    style: int
    text: tuple[Sentence, list[str]] | None = None
    """The parsed source and the target's words, which only `Risk` needs."""


class Corpus(NamedTuple):
    """All the examples of a run."""

    main: list[Example]
    related: list[list[Example]]
    """Sets in other styles. In an epoch, none has over three times the main set's weight."""
    dev: list[Example]

    @property
    def epoch_size(self) -> int:
        """How many examples `draw_epoch` returns."""
        return sum(map(self._share, (self.main, *self.related)))

    def draw_epoch(self, order: random.Random) -> list[Example]:
        """The main set, and a fresh sample of each related one."""
        samples = (order.sample(part, self._share(part)) for part in self.related)
        return list(chain(self.main, *samples))

    def _share(self, part: list[Example]) -> int:
        return min(len(part), _MOST_RELATED * len(self.main))


def read_usable(path: Path, parser: Parser, style: int, encoding: str) -> list[TextPair]:
    """A file's rows, one for each target. Empty ones are counted, reported and skipped."""
    usable = []
    skipped = []
    for pair in read_pairs(path, encoding):
        targets = [_target_words(target, parser) for target in pair.targets]
        if any(targets) and clean(pair.source).text:
            usable += [TextPair(pair.source, target, style) for target in targets if target]
        else:
            skipped.append(pair.line)
    if not usable:
        raise InputError(f"{path} has no row with both a source and a target")
    if skipped:
        lines = ", ".join(map(str, skipped[:10])) + (", ..." if len(skipped) > 10 else "")
        print(
            f"{path}: skipped {len(skipped)} with an empty source or target (line {lines})",
            file=sys.stderr,
        )
    return usable


def _target_words(target: str, parser: Parser) -> list[str]:
    words = [sys.intern(word) for word in parser.split(target)]
    return words[:-1] if words[-1:] == ["."] else words  # A headline has no full stop.


def make_examples(
    pairs: list[TextPair], parser: Parser, vocabulary: Vocabulary, keep_text: bool = False
) -> list[Example]:
    """Parse the sources, and look both sides up."""
    examples = []
    stream = iter(tqdm(pairs, "parsing", unit=" pairs", leave=False, disable=None))
    while chunk := list(islice(stream, _PARSED_AT_ONCE)):
        sentences = parser.parse([pair.source for pair in chunk])
        for pair, sentence in zip(chunk, sentences, strict=True):
            source = encode(sentence, vocabulary)
            copies = dict(zip(sentence.keys, source.copy_ids, strict=True))
            target_ids = [
                copies.get(fold(word), index if index < vocabulary.output_size else UNKNOWN)
                for word, index in zip(pair.target, vocabulary.word_ids(pair.target), strict=True)
            ]
            compact = Source(*(array("i", ids) for ids in source))
            target = array("i", [*target_ids, END][: MAX_TARGET_WORDS + 1])
            text = (sentence, pair.target) if keep_text else None
            examples.append(Example(compact, target, pair.style, text))
    return examples


def batches(examples: list[Example], size: int, order: random.Random) -> Iterator[list[Example]]:
    """One pass in random order, with sentences of like length together."""
    shuffled = order.sample(examples, len(examples))
    window = size * _BATCHES_SORTED_AT_ONCE
    for start in range(0, len(shuffled), window):
        ranked = sorted(shuffled[start : start + window], key=_lengths)
        groups = [ranked[first : first + size] for first in range(0, len(ranked), size)]
        yield from order.sample(groups, len(groups))


def _lengths(example: Example) -> tuple[int, int]:
    return len(example.source.word_ids) // 4, len(example.target_ids)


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
