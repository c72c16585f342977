"""Compare written graphs with PyTorch."""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from spacy.language import Language

from sba_runtime.bundle import ATTENTION, PARSER_GRAPH
from sba_runtime.devices import open_session, run_named
from sba_runtime.features import Array, Arrays
from sba_runtime.graphs import Graphs
from sba_runtime.options import Options
from sba_runtime.ort import InferenceSession
from sba_runtime.search import beam_rows
from sba_runtime.sentence import MAX_WORDS
from sba_runtime.token_network import TokenNetwork, in_graph_order, parser_model
from sba_runtime.vocabulary import UNKNOWN, Vocabulary
from sba_train.eager import EagerEngine, as_tensors, step_arguments
from sba_train.network import Sba

from .samples import sample_inputs, sample_sentence

TOLERANCE = 1e-3
_STEPS = 8
_LEAST_PRECISE = -80  # Below this logarithm, float32 starts to lose digits.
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
    eager, graphs = EagerEngine(network), Graphs(folder, "cpu", "float32", replays=False)
    replay = open_session(folder / ATTENTION, "cpu")
    batches = [
        _compare(eager, graphs, replay, vocabulary, lengths, beam) for lengths, beam in _CASES
    ]
    return Parity(batches, _compare_parser(nlp, vocabulary, folder / PARSER_GRAPH))


def _compare_parser(nlp: Language, vocabulary: Vocabulary, graph: Path) -> float | None:
    if not graph.exists():
        return None
    draw = random.Random(0)
    sentences = [sample_sentence(vocabulary, length, draw) for length in (30, 1, MAX_WORDS, 7)]
    docs = [nlp.make_doc(" ".join(sentence.words)) for sentence in sentences]
    model = parser_model(nlp)
    gaps = []
    features, starts = TokenNetwork(model, open_session(graph, "cpu"))(docs)
    for doc, start in zip(docs, starts, strict=True):
        expected = in_graph_order(model, model.layers[1].predict(model.layers[0].predict([doc])))
        gaps.append(_gap(features[start - 1 : start + len(doc)].ravel(), expected.ravel()))
    return float(np.max(gaps))


@torch.inference_mode()
def _compare(
    eager: EagerEngine,
    graphs: Graphs,
    replay: InferenceSession,
    vocabulary: Vocabulary,
    lengths: tuple[int, ...],
    beam_size: int,
) -> Comparison:
    batch, start = sample_inputs(vocabulary, lengths, Options(beam_size))
    expected = eager.encode(batch, Options(beam_size))
    actual = run_named(graphs.encoder, batch | {"beam_rows": beam_rows(len(lengths), beam_size)})
    actual |= run_named(graphs.structure, batch | actual)
    real = batch["source_ids"] != UNKNOWN

    def gap_at_words(name: str) -> float:
        by_word = (*real.shape, -1)
        return _gap(
            actual[name].reshape(by_word)[real], expected[name].numpy().reshape(by_word)[real]
        )

    encoder = [gap_at_words(name) for name in ("states", "copy_inputs")]
    whole = ("padding_bias", "hidden", "copy_ids")
    encoder += [_gap(actual[name], expected[name].numpy()) for name in whole]

    # Both start every step from PyTorch's state, so a tie broken differently cannot spread.
    memory, plan, state = step_arguments(expected | as_tensors(start))
    steps = []
    for _ in range(_STEPS):
        inputs = actual | start | {name: value.numpy() for name, value in state._asdict().items()}
        _, prediction = eager.step.predict(memory, state.previous, state.hidden)
        steps.append(_gap(run_named(replay, inputs)["attentions"], prediction.attentions.numpy()))
        state = eager.step(memory, plan, state)
        got = {
            name.removeprefix("next_"): value
            for name, value in run_named(graphs.step, inputs).items()
        }
        steps += _step_gaps(got, {name: value.numpy() for name, value in state._asdict().items()})
    structure = gap_at_words("keys")
    return Comparison(lengths, beam_size, float(np.max(encoder)), structure, float(np.max(steps)))


def _step_gaps(got: Arrays, want: Arrays) -> list[float]:
    """Scores are compared as logarithms, and the rest where no rounding can change the order."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ours, scores = (np.log(state["probabilities"][:, :, 0]) for state in (got, want))
        apart = np.abs(scores[:, :, None] - scores[:, None, :]) > TOLERANCE
    live = np.maximum(ours, scores) > _LEAST_PRECISE  # On either side.
    clear = (apart.sum(axis=2) == scores.shape[1] - 1) & live
    clear[:, -1] = False  # The last may tie with one that was left out.
    ordered = ("hidden", "previous", "quotas", "chars_left", "length", "choices")
    return [
        _gap(ours[live], scores[live]),
        _gap(got["endings"], want["endings"]),
        *(_gap(got[name][clear], want[name][clear]) for name in ordered),
    ]


def _gap(actual: Array, expected: Array) -> float:
    """The largest absolute difference. Equal infinities do not differ."""
    differs = actual != expected
    return float(np.abs(actual[differs] - expected[differs]).max(initial=0))
