"""What a beam search starts from, and what runs it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .errors import OptionError
from .features import Array, Arrays
from .vocabulary import END

MAX_HEADLINE_TOKENS = 24
MAX_BEAM_SIZE = 64

STATE = (
    "hidden",
    "previous",
    "probabilities",
    "quotas",
    "chars_left",
    "length",
    "choices",
    "endings",
)
"""The step's inputs that it returns anew, each as `next_<name>`."""
RESULT = ("length", "choices", "endings")
"""What a search returns of its last state."""
FOR_ALL = ("beam_size", "length_weights")
"""The step's inputs that do not have a row for each sentence."""
HOST_INPUTS = ("beam_size",)
"""`TopK` reads its `k` on the host, on every provider."""

Candidate = tuple[list[int], float]
"""A finished hypothesis's ids and score."""


@dataclass(frozen=True)
class Options:
    """How to search. docs/usage.md explains each option."""

    beam_size: int = 5
    max_words: int | None = None
    max_chars: int | None = None
    length_penalty: float = 1.2

    def __post_init__(self) -> None:
        if not isinstance(self.beam_size, int) or not 1 <= self.beam_size <= MAX_BEAM_SIZE:
            raise OptionError(f"beam_size must be a whole number from 1 to {MAX_BEAM_SIZE}")
        for name, limit in (("max_words", self.max_words), ("max_chars", self.max_chars)):
            if limit is not None and (not isinstance(limit, int) or limit < 1):
                raise OptionError(f"{name} must be a whole number of at least 1")
        if not isinstance(self.length_penalty, int | float) or not 0 <= self.length_penalty <= 4:
            raise OptionError("length_penalty must be a number from 0 to 4")

    def fits(self, headline: str) -> bool:
        """Whether a text is within the limits."""
        words, chars = self.max_words or math.inf, self.max_chars or math.inf
        return len(headline.split()) <= words and len(headline) <= chars

    @property
    def steps(self) -> int:
        """The most steps that a search takes: one for each token, and one to end."""
        return min(self.max_words or MAX_HEADLINE_TOKENS, MAX_HEADLINE_TOKENS) + 1


class Engine(Protocol):
    """Runs the network: through ONNX Runtime, or eagerly as the reference."""

    def encode(self, batch: Arrays, options: Options) -> Any:
        """Run both encoders; return the memory and each beam's first state."""

    def search(self, memory: Any, tables: Arrays, options: Options) -> Arrays:
        """Step until no hypothesis is left; return the `RESULT`."""


def beam_rows(sentences: int, beam_size: int) -> Array:
    """Which sentence each hypothesis belongs to."""
    return np.arange(sentences, dtype=np.int64).repeat(beam_size).reshape(sentences, beam_size)


def offsets(quotas: Array) -> Array:
    """Where each sentence starts among all the batch's pairs of a hypothesis and an id."""
    return np.arange(0, quotas.size, quotas[0].size, dtype=np.int64)[:, None]


def start_arrays(tables: Arrays, options: Options) -> Arrays:
    """The step's inputs that no text changes: constants, and the state before any word."""
    sentences, beam, _ = tables["quotas"].shape
    each, log = (sentences, beam, 1), (sentences, beam, options.steps)
    probabilities = np.zeros(each, np.float32)
    probabilities[:, 0] = 1  # One live hypothesis, or the beam would fill with copies of it.
    # The first word is charged for a space that it does not have, and 1 must be left over.
    chars = math.inf if options.max_chars is None else min(options.max_chars + 2, 1e9)
    lengths = np.arange(1, options.steps + 2, dtype=np.float32)  # The ending counts too.
    return {
        "offsets": offsets(tables["quotas"]),
        "one_less": np.full(each, -1, np.float32),
        "length_weights": lengths ** np.float32(-options.length_penalty),
        "beam_size": np.array([beam], np.int64),
        "previous": np.full((sentences, beam), END, np.int64),
        "probabilities": probabilities,
        "chars_left": np.full(each, chars, np.float32),
        "length": np.zeros(each, np.int64),
        "choices": np.zeros(log, np.int64),
        "endings": np.full(log, -np.inf, np.float32),
    }


def finished(result: Arrays, row: int, ids: int) -> Iterator[Candidate]:
    """Every hypothesis of one sentence that could end, best first.

    `endings[place, n]` scores the hypothesis of `n` words at that place in the beam, and
    `choices[place, n - 1]` names its last word and the place that it came from.
    """
    choices, endings = result["choices"][row], result["endings"][row].copy()
    beam, steps = endings.shape
    while (score := endings.item(best := endings.argmax())) > -math.inf:
        place, length = divmod(int(best), steps)
        endings[place, length] = -math.inf
        words = [END] * length
        for position in reversed(range(length)):
            parent, words[position] = divmod(choices.item(place, position), ids)
            place = parent % beam
        yield words, score
