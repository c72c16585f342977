"""Minimum-risk training, and headline budgets."""

import random

import pytest
import torch

from helpers import VOCABULARY, sentence, tiny_network, training_batch
from sba_runtime.vocabulary import END
from sba_train.checkpoint import Checkpoint
from sba_train.corpus import TextPair
from sba_train.examples import Example, draw_budgets
from sba_train.risk import Risk, overlap

CPU = torch.device("cpu")
SOURCE = sentence("big cats chase Zorb mice")


def test_overlap_ignores_case_and_marks_and_half_forgives_inflection():
    assert overlap(["Cats", "chase", ",", "mice"], ["cats", "chase", "mice"]) == 1
    assert overlap(["cats", "chased"], ["cats", "chase"]) == 7 / 8
    assert overlap(["cats", "chase"], ["cats", "chase", "big", "mice"]) == pytest.approx(
        (2 / 3 + 1 / 2) / 2
    )
    assert overlap([], ["cats"]) == 0


def test_several_targets_can_share_a_source():
    network, other = tiny_network(), sentence("mice chase")
    apart = training_batch([other, SOURCE, SOURCE], [[4, END], [2, 3, END], [8, END]])
    shared = training_batch([SOURCE, other], [[END]] * 2)
    shared |= {"target_ids": apart["target_ids"], "target_rows": torch.tensor([1, 0, 0])}
    torch.testing.assert_close(network(shared), network(apart))


def test_training_lowers_the_risk():
    network = tiny_network().requires_grad_(True)
    risk = Risk(network, VOCABULARY)
    examples = [Example.of(TextPair(SOURCE, ["cats", "chase", "mice"]), VOCABULARY)]
    optimizer = torch.optim.Adam(network.parameters(), 0.02)
    losses = []
    for _ in range(30):
        losses.append(risk(examples, CPU).mean())
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0] - 0.1


def test_a_budget_is_one_that_the_target_keeps():
    budgets = draw_budgets([Example(None, [2, 3, 4, END], 0)] * 400, random.Random(0))
    assert set(budgets) == {0, 3, 4}
    assert budgets.count(0) > 200


def test_a_format_1_checkpoint_opens_whole(tiny_checkpoint, tmp_path):
    content = torch.load(tiny_checkpoint, weights_only=True)
    del content["resume"], content["config"]["variant"], content["config"]["additions"]
    del content["weights"]["encoder.budgets.weight"]
    torch.save(content | {"version": 1}, tmp_path / "old.pt")
    weights = Checkpoint.load(tmp_path / "old.pt").network.state_dict()
    assert not weights["encoder.budgets.weight"].any()
    assert all(torch.equal(weights[name], value) for name, value in content["weights"].items())
