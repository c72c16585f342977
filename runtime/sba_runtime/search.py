"""What a beam search starts from, and what runs it."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .errors import OptionError
from .features import Array, Arrays
from .vocabulary import END

MAX_HEADLINE_TOKENS = 24
MAX_BEAM_SIZE = 64
_SPARE_CANDIDATES = 3  # Each beam offers this many more words, as the rules may strike some.

STATE = (
    "hidden",
    "history",
    "scores",
    "chars_left",
    "end_bias",
    "length",
    "best_history",
    "best_scores",
)
"""The step's inputs that it returns anew, each as `next_<name>`."""
HOST_INPUTS = ("beam_size", "fan_out")
"""`TopK` reads its `k` on the host, on every provider."""


@dataclass(frozen=True)
class Options:
    """How to search. docs/usage.md explains each option."""

    beam_size: int = 5
    max_words: int | None = None
    max_chars: int | None = None
    length_penalty: float = 1.0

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

    def encode(self, batch: Arrays, beam_size: int) -> Any:
        """Run both encoders; return the memory and each beam's first state."""

    def search(self, memory: Any, start: Arrays, steps: int) -> Arrays:
        """Step until no live hypothesis leads; return `best_history` and `best_scores`."""


def beam_rows(sentences: int, beam_size: int) -> Array:
    """Which sentence each hypothesis belongs to."""
    return np.arange(sentences, dtype=np.int64).repeat(beam_size).reshape(sentences, beam_size)


def start_arrays(batch: Arrays, tables: Arrays, options: Options) -> Arrays:
    """The step's inputs that no encoder supplies: constants, and the state before any word."""
    sentences, _, words = tables["word_bias"].shape
    beam = options.beam_size
    fan_out = min(beam + _SPARE_CANDIDATES, words)
    shape = (sentences, beam)
    rows = np.arange(sentences, dtype=np.int64)[:, None]
    history = np.full((*shape, MAX_HEADLINE_TOKENS + 1), END, np.int64)
    impossible = np.full(shape, -np.inf, np.float32)
    scores = impossible.copy()
    scores[:, 0] = 0  # One live hypothesis, or the beam would fill with copies of it.
    # Each word is charged for a space before it, which the first does not have.
    chars = math.inf if options.max_chars is None else min(options.max_chars + 1, 1e9)
    return {
        **tables,
        "copy_ids": batch["copy_ids"].repeat(beam, axis=1),
        "limit_offsets": rows[:, :, None] * words,
        "parent_rows": rows * beam + np.arange(beam).repeat(fan_out),
        "best_offsets": rows * 2 * beam,
        "length_penalty": np.array([options.length_penalty], np.float32),
        "beam_size": np.array([beam], np.int64),
        "fan_out": np.array([fan_out], np.int64),
        "history": history,
        "scores": scores,
        "chars_left": np.full(shape, chars, np.float32),
        "end_bias": impossible,
        "length": np.ones(1, np.float32),
        "best_history": history.copy(),
        "best_scores": impossible.copy(),
    }


def words_of(history: Array) -> list[int]:
    """A hypothesis's ids in reading order. The step keeps the newest first."""
    return [word for word in reversed(history.tolist()) if word != END]
