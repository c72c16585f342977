"""What a beam search starts from, and what runs it."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from .features import Array, Arrays, Source, collate
from .options import MAX_HEADLINE_TOKENS, Options
from .rules import Rules
from .sentence import Sentence
from .vocabulary import END

BATCH_SIZE = 16
_BATCH_WORDS = 800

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
BY_OPTIONS = ("chars_left", "length_weights")
"""Those of the `start_arrays` that depend on more than the shapes."""
HOST_INPUTS = ("beam_size",)
"""`TopK` reads its `k` on the host, on every provider."""

Candidate = tuple[list[int], float]
"""A finished hypothesis's ids and score."""
Lap = Callable[[str], None]
"""Called with a stage's name as it ends: parse, encode, decode or rest."""


class Engine(Protocol):
    """Runs the network: through ONNX Runtime, or eagerly as the reference."""

    provider: str
    """What really computes."""

    def capacity(self, length: int, beam_size: int) -> int:
        """How many sentences of up to this length make a batch."""

    def encode(self, batch: Arrays, options: Options) -> Any:
        """Run both encoders; return the memory and each beam's first state."""

    def search(self, memory: Any, tables: Arrays, options: Options) -> Arrays:
        """Step until no hypothesis is left; return the `RESULT`."""


def cpu_capacity(length: int, beam_size: int) -> int:
    """More would not stay in the cache."""
    return min(BATCH_SIZE, _BATCH_WORDS // length)


def ignore_lap(stage: str) -> None:
    """For a caller that times nothing."""


def search_batch(
    engine: Engine,
    rules: Rules,
    sentences: Sequence[Sentence],
    sources: Sequence[Source],
    options: Options,
    budgets: Sequence[int] = (),
    lap: Lap = ignore_lap,
) -> list[Iterator[Candidate]]:
    """Each sentence's finished hypotheses, best first."""
    batch, tables = collate(sources, budgets), rules.tables(sentences, sources, options)
    ids = tables["may_end"].shape[1]
    lap("rest")
    memory = engine.encode(batch, options)
    lap("encode")
    result = engine.search(memory, tables, options)
    lap("decode")
    return [finished(result, row, ids) for row in range(len(sources))]


def beam_rows(sentences: int, beam_size: int) -> Array:
    """Which sentence each hypothesis belongs to."""
    return np.arange(sentences, dtype=np.int64).repeat(beam_size).reshape(sentences, beam_size)


def offsets(quotas: Array) -> Array:
    """Where each sentence starts among all the batch's pairs of a hypothesis and an id."""
    return np.arange(0, quotas.size, quotas[0].size, dtype=np.int64)[:, None]


def start_arrays(tables: Arrays, options: Options) -> Arrays:
    """The step's inputs that no text changes: constants, and the state before any word."""
    sentences, beam, _ = tables["quotas"].shape
    steps = MAX_HEADLINE_TOKENS + 1
    each, log = (sentences, beam, 1), (sentences, beam, steps)
    probabilities = np.zeros(each, np.float32)
    probabilities[:, 0] = 1  # One live hypothesis, or the beam would fill with copies of it.
    # The first word is charged for a space that it does not have, and 1 must be left over.
    chars = math.inf if options.max_chars is None else min(options.max_chars + 2, 1e9)
    lengths = np.arange(1, steps + 2, dtype=np.float32)  # The ending counts too.
    return {
        "offsets": offsets(tables["quotas"]),
        "one_less": np.full(each, -1, np.float32),
        "length_weights": lengths ** np.float32(-options.penalty),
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
