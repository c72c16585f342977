"""Compare written graphs with PyTorch."""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from spacy.language import Language

from sba_runtime.bundle import PARSER_GRAPH
from sba_runtime.devices import open_session
from sba_runtime.engine import OnnxEngine
from sba_runtime.features import Array
from sba_runtime.parsing import MAX_WORDS
from sba_runtime.search import Options
from sba_runtime.token_network import TokenNetwork, parser_model
from sba_runtime.vocabulary import Vocabulary
from sba_train.network import Sba

from .eager import EagerEngine, as_tensors, step_arguments
from .samples import sample_inputs, sample_sentence

TOLERANCE = 1e-3
_STEPS = 8
_CASES = [
    ((1,), 5),
    ((7,), 1),
    ((33,), 5),
    ((MAX_WORDS,), 5),
    ((2, 40, 9, 25), 5),
    ((MAX_WORDS, 1, 17, 17, 64, 5), 3),
]


@dataclass(frozen=True)
class Comparison:
    """The largest differences on one batch."""

    lengths: tuple[int, ...]
    beam_size: int
    encoder: float
    structure: float
    decoder_step: float

    @property
    def agrees(self) -> bool:
        """False for a NaN too."""
        return all(gap <= TOLERANCE for gap in (self.encoder, self.structure, self.decoder_step))


@dataclass(frozen=True)
class Parity:
    """All that export measured."""

    batches: list[Comparison]
    parser: float | None
    """The token network's largest difference from spaCy; None if it has no graph."""

    @property
    def agrees(self) -> bool:
        """Whether the bundle may be written."""
        return all(batch.agrees for batch in self.batches) and (self.parser or 0) <= TOLERANCE


def compare(network: Sba, vocabulary: Vocabulary, nlp: Language, folder: Path) -> Parity:
    """Run both on single sentences and mixed batches, none of the shape that was traced."""
    eager, graphs = EagerEngine(network), OnnxEngine(folder, "cpu", threads=1)
    batches = [_compare(eager, graphs, vocabulary, lengths, beam) for lengths, beam in _CASES]
    return Parity(batches, _compare_parser(nlp, vocabulary, folder / PARSER_GRAPH))


def _compare_parser(nlp: Language, vocabulary: Vocabulary, graph: Path) -> float | None:
    if not graph.exists():
        return None
    draw = random.Random(0)
    sentences = [sample_sentence(vocabulary, length, draw) for length in (30, 1, MAX_WORDS, 7)]
    docs = [nlp.make_doc(" ".join(sentence.words)) for sentence in sentences]
    model = parser_model(nlp)
    expected = model.layers[1].predict(model.layers[0].predict(docs))
    return _gap(TokenNetwork(model, open_session(graph, "cpu", threads=1))(docs), expected)


@torch.inference_mode()
def _compare(
    eager: EagerEngine,
    graphs: OnnxEngine,
    vocabulary: Vocabulary,
    lengths: tuple[int, ...],
    beam_size: int,
) -> Comparison:
    batch, start = sample_inputs(vocabulary, lengths, Options(beam_size))
    expected = eager.encode(batch, beam_size)
    actual = {name: value.numpy() for name, value in graphs.encode(batch, beam_size).items()}
    real = batch["mean_weights"][:, :, 0] > 0

    def gap_at_words(name: str) -> float:
        by_word = (*real.shape, -1)
        return _gap(
            actual[name].reshape(by_word)[real], expected[name].numpy().reshape(by_word)[real]
        )

    encoder = [gap_at_words(name) for name in ("states", "semantic_keys", "copy_inputs")]
    encoder.append(_gap(actual["hidden"], expected["hidden"].numpy()))

    # Both start every step from PyTorch's state, so a tie broken differently cannot spread.
    memory, plan, state = step_arguments(expected | as_tensors(start))
    steps = []
    for _ in range(_STEPS):
        inputs = actual | start | {name: value.numpy() for name, value in state._asdict().items()}
        state = eager.step(memory, plan, state)
        got = dict(zip(state._fields, graphs.step.run(None, inputs), strict=True))
        want = {name: value.numpy() for name, value in state._asdict().items()}
        for scores, others in (
            ("scores", ("hidden", "history", "chars_left", "end_bias")),
            ("best_scores", ("best_history",)),
        ):
            steps.append(_gap(got[scores], want[scores]))
            clear = _clearly_ranked(want[scores])
            steps += [_gap(got[name][clear], want[name][clear]) for name in others]
    structure = gap_at_words("structural_keys")
    return Comparison(lengths, beam_size, float(np.max(encoder)), structure, float(np.max(steps)))


def _clearly_ranked(scores: Array) -> Array:
    """Hypotheses whose place no rounding can change. The last may tie with one left out."""
    with np.errstate(invalid="ignore"):
        apart = np.abs(scores[:, :, None] - scores[:, None, :]) > TOLERANCE
    clear: Array = (apart.sum(axis=2) == scores.shape[1] - 1) & np.isfinite(scores)
    clear[:, -1] = False
    return clear


def _gap(actual: Array, expected: Array) -> float:
    """The largest absolute difference. Equal infinities do not differ."""
    differs = actual != expected
    return float(np.abs(actual[differs] - expected[differs]).max(initial=0))
