"""The paper's five networks, and the written-out GRU that trains them."""

import math
from typing import get_args

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from cuda_kernels import assert_cuda_has_every_kernel
from helpers import NEWS, VOCABULARY, sentence, tiny_network, training_batch
from sba_export.writer import export
from sba_runtime.explanation import Explainer
from sba_runtime.opening import open_pipeline
from sba_runtime.options import Options
from sba_runtime.vocabulary import END, UNKNOWN
from sba_train import pipeline_files
from sba_train.checkpoint import Checkpoint
from sba_train.network import NetworkConfig, Sba, recurrence
from sba_train.network.config import Variant
from sba_train.settings import SIZES
from test_equations import SOURCE, TARGET, ZORB, affine, gru, sigmoid, softmax

VARIANTS = get_args(Variant)
LONGER = sentence("mice chase big big cats and 4.2 Yip Yap cats", heads=[1] * 10)


def both_ways(layer, inputs):
    return gru(layer.forth, inputs), gru(layer.back, inputs[::-1])[::-1]


def papers_loss(network, variant):
    """The paper's equations alone, with no label, tag, tied weight or copied state."""
    encoder, decoder = network.encoder, network.decoder
    table = encoder.embedding.weight.numpy()
    h = x = table[VOCABULARY.word_ids(SOURCE.words)]
    if families := encoder.families or network.structure:
        members = (
            [i for i, head in enumerate(SOURCE.heads) if word in (i, head)] for word in range(5)
        )
        read = (both_ways(families.gru, x[each]) for each in members)
        s = np.array([[*forth[-1], *back[0]] for forth, back in read])
        h = s if variant == "pgn-s" else x
    for layer in encoder.layers:
        h = np.hstack(both_ways(layer, h))

    def weigh(attention, keys, values, d):
        sums = (affine(keys, value) + affine(attention.query, d) for value in values)
        return softmax(np.array([affine(attention.score, np.tanh(total))[0] for total in sums]))

    written = [UNKNOWN if word == ZORB else word for word in TARGET]
    inputs = table[[END, *written[:-1]]]
    states = gru(decoder.gru, inputs, np.tanh(affine(encoder.bridge, h.mean(axis=0))))
    for y, d, word, places in zip(inputs, states, written, [[1, 4], [3], [], []], strict=True):
        delta = weigh(decoder.semantic, encoder.keys, h, d)
        if variant in ("pgn-ss", "sba"):
            epsilon = math.exp(decoder.log_epsilon) if variant == "sba" else 1
            beta = weigh(decoder.structural, network.structure.keys, np.hstack([s, x]), d)
            delta = (delta + epsilon * beta) / (1 + epsilon)
        features = np.tanh(affine(decoder.features, np.hstack([d, delta @ h])))
        generated = softmax(affine(decoder.output, features) + decoder.output_bias.numpy())[word]
        if variant == "seq2seq":
            yield -np.log(generated)
        else:
            p = sigmoid(affine(decoder.gate, np.hstack([d, delta @ h, y])))[0]
            yield -np.log(p * generated * (word != UNKNOWN) + (1 - p) * delta[places].sum())


@pytest.mark.parametrize("variant", VARIANTS)
def test_without_additions_a_variant_is_the_papers(variant):
    network = tiny_network(variant=variant, additions=False)
    losses = network(training_batch([SOURCE], [TARGET]))
    assert_allclose(losses, list(papers_loss(network, variant)), atol=1e-4)


def test_the_papers_widths():
    network = Sba(NetworkConfig(9, 5, 2, **SIZES["paper"], additions=False))
    memory, first_state = network.encode(training_batch([SOURCE], [TARGET]))
    assert (memory.states.shape[2], memory.keys.shape[3], first_state.shape[1]) == (512, 512, 256)
    assert (network.encoder.embedding.embedding_dim, network.structure.gru.units) == (256, 128)


@pytest.mark.parametrize("additions", [False, True])
@pytest.mark.parametrize("variant", VARIANTS)
def test_the_written_out_gradients_are_autograds_and_reach_every_weight(variant, additions):
    network = tiny_network(variant=variant, additions=additions)
    trained = dict(network.named_parameters())
    if not Sba(network.config).decoder.log_epsilon.requires_grad:
        del trained["decoder.log_epsilon"]
    assert ("decoder.log_epsilon" in trained) == (variant == "sba")
    batch = training_batch(
        [SOURCE, *[LONGER] * 9, sentence("mice")], [TARGET, *[[4] * 6] * 9, [END]]
    )
    found = []
    for written_out in (False, True):
        with recurrence.enabled(written_out):
            loss = network.requires_grad_(True)(batch).mean()
            found.append([loss, *torch.autograd.grad(loss, list(trained.values()))])
    torch.testing.assert_close(*found, atol=1e-5, rtol=1e-4)
    assert all(gradient.any() for gradient in found[1])


@pytest.mark.parametrize(
    ("variant", "additions"), [("seq2seq", True), *((variant, False) for variant in VARIANTS[1:-1])]
)
def test_each_variant_exports_and_runs(tmp_path, variant, additions):
    network = tiny_network(variant=variant, additions=additions)
    Checkpoint(network, VOCABULARY, pipeline_files.pack(None), {}).save(tmp_path / "a.pt")
    export(tmp_path / "a.pt", tmp_path / "a.sba", force=False, report=print)
    assert_cuda_has_every_kernel(tmp_path / "a.sba")
    pipeline, _ = open_pipeline(tmp_path / "a.sba", "cpu", 1)
    alone = [pipeline.run([text], Options())[0].text for text in NEWS]
    assert all(alone)
    assert [headline.text for headline in pipeline.run(NEWS, Options())] == alone
    (found,) = Explainer(pipeline, tmp_path / "a.sba").explain(NEWS[:1], Options())
    assert found.attentions[1].any() == (variant == "pgn-ss")
    assert any(found.copying) == (variant != "seq2seq")
