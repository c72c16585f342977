"""Choosing a vocabulary, and adding to a trained one."""

import numpy as np
import pytest
import torch
from spacy.vocab import Vocab

from helpers import VOCABULARY, sentence, tiny_network
from sba_train import starting
from sba_train.corpus import TextPair
from sba_train.examples import Example, to_tensors
from sba_train.lexicon import WordCounts, build_vocabulary, extend_vocabulary
from sba_train.vectors import fill_embeddings

NEW = WordCounts([(["dogs", "bit", "yaks"], ["dogs", "bite", "big"], 0)] * 3)


def test_output_words_keep_their_usual_case_and_hold_no_figure():
    source = ["Then", "the", "UN", "spent", "4.2", "on", "unk"]
    target = ["un", "spends", "3.5", "unk"]
    vocabulary = build_vocabulary(WordCounts([(source, target, 0)]), [], inputs=99, outputs=99)
    assert vocabulary.outputs[2:] == ["UN", "spends"]
    assert vocabulary.inputs == ["0.0"]


def test_pretrained_vectors_keep_like_words_together():
    known = Vocab()
    for word, vector in {"cats": [1, 0, 0], "Mice": [1, 0.1, 0], "chase": [0, 0, 1]}.items():
        known.set_vector(word, np.array(vector, np.float32))
    table = torch.full((len(VOCABULARY.keys), 2), 9.0)
    fill_embeddings(table, VOCABULARY, known)
    cats, chase, mice, big = table[2:6]
    assert (cats - mice).norm() < (cats - chase).norm() / 2
    assert big.tolist() == [9, 9]


def test_an_abbreviation_in_headlines_outvotes_the_sources():
    pair = (
        ["Polls", "in", "Peru", "ran", "from", "one", "pm", "to", "six", "pm"],
        ["Ex", "new", "PM", "quits"],
        0,
    )
    assert "PM" in build_vocabulary(WordCounts([pair]), [], inputs=99, outputs=99).outputs


def test_output_words_are_the_main_styles_and_other_words_keep_their_case():
    source = ["the", "talks", "in", "Lima", "end", "and", "stall", "today"]
    pairs = [(source, ["Lima"], 0), (["talks"], ["end"], 0), *[(["talks"], ["stall"], 1)] * 9]
    vocabulary = build_vocabulary(WordCounts(pairs), [], inputs=99, outputs=3)
    assert vocabulary.outputs[2:] == ["end"]
    words = ["End", "Talks", "Lima", "Zorb"]
    assert list(map(vocabulary.is_common, words)) == [True, True, False, False]


def test_the_papers_output_words_are_the_commonest():
    counts = WordCounts(
        [*[(["talks"], ["talks"], 0)] * 2, (["end"], ["talks"], 0)] + [(["end"], ["end"], 0)] * 5
    )
    assert build_vocabulary(counts, [], 99, 3).outputs[2:] == ["talks"]
    assert build_vocabulary(counts, [], 99, 3, commonest=True).outputs[2:] == ["end"]


def test_new_words_are_added_within_the_limits_and_none_is_lost():
    grown = extend_vocabulary(VOCABULARY, NEW, inputs=99, outputs=99)
    assert grown.keys[:5] == VOCABULARY.keys[:5]
    assert (sorted(grown.keys[5:7]), sorted(grown.inputs)) == (
        ["big", "bite"],
        ["0.0", "bit", "dogs", "yaks"],
    )
    assert extend_vocabulary(VOCABULARY, NEW, inputs=7, outputs=5).as_dict() == VOCABULARY.as_dict()
    assert len(extend_vocabulary(VOCABULARY, NEW, inputs=9, outputs=99).keys) == 9


@pytest.mark.parametrize("additions", [True, False])
def test_a_widened_network_starts_where_the_trained_one_was(additions, monkeypatch):
    monkeypatch.setattr(starting, "_NEW_WORDS_NOISE", 0)
    monkeypatch.setattr(starting, "_NEW_OUTPUTS_HANDICAP", 99)
    network, grown = tiny_network(additions=additions), extend_vocabulary(VOCABULARY, NEW, 99, 99)
    pair = TextPair(sentence("big cats bit 4.2 yaks"), ["cats", "chase", "yaks"])
    before = network(to_tensors([Example.of(pair, VOCABULARY)], "cpu"))
    wider = starting.with_words(network, VOCABULARY, grown, 0.1).eval()
    torch.testing.assert_close(wider(to_tensors([Example.of(pair, grown)], "cpu")), before)
