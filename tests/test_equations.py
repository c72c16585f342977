"""Each equation of docs/model.md, against arithmetic that shares no code with the network."""

import math

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from helpers import VOCABULARY, sentence, tiny_network, training_batch
from sba_runtime.features import families
from sba_runtime.vocabulary import END, UNKNOWN
from sba_train.network.decoder import Folded, Memory, attend
from sba_train.network.layers import BiGru

PAPER_SENTENCE = "This conference is the basic unit of organization"
PAPER_HEADS = [1, 5, 5, 5, 5, 5, 7, 5]
SOURCE = sentence("big cats chase Zorb cats", heads=[1, 2, 2, 4, 2])
CATS, MICE, ZORB = 2, 4, VOCABULARY.output_size + 3
TARGET = [CATS, ZORB, MICE, END]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x) / np.exp(x).sum()


def affine(layer, x):
    return layer.weight.numpy() @ x + (0 if layer.bias is None else layer.bias.numpy())


def gru(module, inputs, state=None):
    state = np.zeros(module.hidden_size) if state is None else state
    states = []
    for x in inputs:
        xr, xz, xn = np.split(module.weight_ih_l0.numpy() @ x + module.bias_ih_l0.numpy(), 3)
        hr, hz, hn = np.split(module.weight_hh_l0.numpy() @ state + module.bias_hh_l0.numpy(), 3)
        r, z = sigmoid(xr + hr), sigmoid(xz + hz)
        state = (1 - z) * np.tanh(xn + r * hn) + z * state
        states.append(state)
    return np.array(states)


def worked_encoders(network, source):
    x = network.encoder.embedding.weight.numpy()[VOCABULARY.word_ids(source.words)]
    h = x
    for layer in network.encoder.layers:
        h = np.hstack([gru(layer.forth, h), gru(layer.back, h[::-1])[::-1]])
    structure = network.structure
    labelled = x + structure.labels.weight.numpy()[VOCABULARY.label_ids(source.labels)]
    s = []
    for word in range(len(x)):
        family = labelled[[i for i, head in enumerate(source.heads) if word in (i, head)]]
        s.append(
            [*gru(structure.gru.forth, family)[-1], *gru(structure.gru.back, family[::-1])[-1]]
        )
    return x, h, np.hstack([s, x])


@pytest.fixture(scope="module")
def worked():
    """The whole forward pass by hand, and what the network computes."""
    network = tiny_network()
    encoder, decoder = network.encoder, network.decoder
    x, h, g = worked_encoders(network, SOURCE)
    table = encoder.embedding.weight.numpy()
    tags = encoder.styles.weight[0] + encoder.budgets.weight[0]
    d0 = np.tanh(affine(encoder.bridge, h.mean(axis=0)) + tags.numpy())
    copied = np.array([affine(encoder.copy_input, row) for row in np.hstack([h, x])])
    inputs = [
        table[END],
        table[CATS] + (copied[1] + copied[4]) / 2,
        table[UNKNOWN] + copied[3],
        table[MICE],
    ]

    def weigh(attention, keys, values, d):
        sums = (affine(keys, value) + affine(attention.query, d) for value in values)
        return softmax(np.array([affine(attention.score, np.tanh(total))[0] for total in sums]))

    epsilon = math.exp(decoder.log_epsilon)
    rows = {name: [] for name in ("semantic", "structural", "fused", "features", "P_V", "p")}
    for y, d in zip(inputs, gru(decoder.gru, inputs, d0), strict=True):
        alpha = weigh(decoder.semantic, encoder.keys, h, d)
        beta = weigh(decoder.structural, network.structure.keys, g, d)
        delta = (alpha + epsilon * beta) / (1 + epsilon)
        context = delta @ h
        features = np.tanh(affine(decoder.features, np.hstack([d, context])))
        p_v = softmax(table[: VOCABULARY.output_size] @ features + decoder.output_bias.numpy())
        p = sigmoid(affine(decoder.gate, np.hstack([d, context, y])))[0]
        for name, value in zip(rows, (alpha, beta, delta, features, p_v, p), strict=True):
            rows[name].append(value)
    return network, training_batch([SOURCE], [TARGET]), {"h": h, "d0": d0, **rows}


def test_gru_in_numbers():
    layer = BiGru(1, 1).requires_grad_(False)
    for name, parameter in layer.named_parameters():
        parameter.fill_(name.count("weight"))
    states = layer(torch.tensor([[[1.0], [0.0]]]), torch.tensor([2]))[0]
    # From rest, x = 1 gives (1 - sigmoid 1) tanh 1 = 0.2048, and x = 0 stays at rest.
    # From 0.2048, x = 0 gives r = z = 0.5510, so 0.4490 tanh(0.1129) + 0.1129 = 0.1633.
    assert_allclose(states, [[0.2048, 0.2048], [0.1633, 0.0]], atol=1e-4)


def test_attention_in_numbers():
    folded = Folded(None, torch.tensor([[1.0]]), torch.tensor([[2.0]]), None)
    keys = torch.tensor([-0.5, 0.5, 9.0]).view(1, 1, 3, 1)
    memory = Memory(None, keys, None, None, torch.tensor([0, 0, -math.inf]))
    weights = attend(torch.full((1, 1, 1), 0.5), memory, folded)
    # The energies are 2 tanh 0 = 0 and 2 tanh 1 = 1.5232; the third place is padding.
    assert_allclose(weights[0, 0, 0], [0.1790, 0.8210, 0], atol=1e-4)


def test_encoder_and_first_state(worked):
    network, batch, expected = worked
    memory, first_state = network.encode(batch)
    assert_allclose(memory.states[0], expected["h"], atol=1e-5)
    assert_allclose(first_state[0], expected["d0"], atol=1e-5)


@pytest.mark.parametrize("part", ["semantic", "structural", "fused", "features"])
def test_attentions_fusion_and_context(worked, part):
    network, batch, expected = worked
    prediction = network.predict(batch)
    semantic, structural = prediction.attentions.unbind(2)
    parts = prediction._asdict() | {"semantic": semantic, "structural": structural}
    assert_allclose(parts[part][0], expected[part], atol=1e-5)


def test_generator_and_gate(worked):
    network, batch, expected = worked
    prediction = network.predict(batch)
    generated = network.decoder.logits(prediction.features, network.decoder.fold()).softmax(-1)
    assert_allclose(generated[0], expected["P_V"], atol=1e-5)
    assert_allclose(prediction.gate.sigmoid()[0, :, 0], expected["p"], atol=1e-5)


def test_copying_and_loss(worked):
    network, batch, expected = worked
    p, p_v, delta = expected["p"], expected["P_V"], expected["fused"]
    probabilities = [
        p[0] * p_v[0][CATS] + (1 - p[0]) * (delta[0][1] + delta[0][4]),
        (1 - p[1]) * delta[1][3],
        p[2] * p_v[2][MICE],
        p[3] * p_v[3][END],
    ]
    assert_allclose(network(batch), -np.log(probabilities), atol=1e-4)


def test_structural_encoder_on_the_papers_tree():
    assert families(PAPER_HEADS) == [[0], [0, 1], [2], [3], [4], [1, 2, 3, 4, 5, 7], [6], [6, 7]]
    network = tiny_network()
    # Stand-ins that the tiny vocabulary can tell apart, under the paper's tree.
    source = sentence("big cats chase 4.2 mice Zorb big cats", PAPER_HEADS)
    assert len(source.words) == len(PAPER_SENTENCE.split())
    _, _, g = worked_encoders(network, source)
    memory, _ = network.encode(training_batch([source], [[END]]))
    expected = [affine(network.structure.keys, row) for row in g]
    assert_allclose(memory.keys[0, 0, :, network.config.attention :], expected, atol=1e-5)


def test_another_tree_changes_the_structural_attention_and_the_scores(worked):
    network, batch, _ = worked
    other = training_batch([sentence(" ".join(SOURCE.words), heads=[0, 0, 0, 0, 0])], [TARGET])
    before, after = (network.predict(each).attentions for each in (batch, other))
    assert torch.equal(before[:, :, 0], after[:, :, 0])
    assert (before - after)[:, :, 1].abs().max() > 1e-3
    assert (network(batch) - network(other)).abs().max() > 1e-3


def test_every_weight_is_trained_epsilon_included():
    network = tiny_network().requires_grad_(True)
    network(training_batch([SOURCE], [TARGET])).sum().backward()
    assert [name for name, weight in network.named_parameters() if not weight.grad.any()] == []


@pytest.mark.parametrize("bias", [-1e4, 1e4])
def test_a_saturated_gate_gives_a_finite_loss_and_gradient(bias):
    network = tiny_network()
    network.decoder.gate.bias.fill_(bias)
    loss = network.requires_grad_(True)(training_batch([SOURCE], [TARGET])).sum()
    loss.backward()
    assert loss.isfinite()
    assert all(weight.grad.isfinite().all() for weight in network.parameters())


@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-5), (True, 0.05)])
def test_padding_changes_no_loss(worked, bfloat16, tolerance):
    network, alone, _ = worked
    longer = sentence("mice chase big big cats and 4.2 Yip Yap cats", heads=[1] * 10)
    padded = training_batch([SOURCE, longer], [TARGET, [MICE] * 7 + [END]])
    with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        assert_allclose(network(padded)[: len(TARGET)], network(alone), atol=tolerance)
