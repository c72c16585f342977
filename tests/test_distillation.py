"""A teacher's predictions, in a student's ids."""

import pytest
import torch
from numpy.testing import assert_allclose

from helpers import VOCABULARY, sentence, tiny_network, training_batch
from sba_runtime.features import encode
from sba_runtime.vocabulary import END, SPECIAL_WORDS, UNKNOWN, Vocabulary
from sba_train.checkpoint import Checkpoint
from sba_train.distillation import Teacher, cross_entropy, distribution
from sba_train.examples import Example, to_tensors

CPU = torch.device("cpu")
SOURCE = sentence("big cats chase Zorb cats", heads=[1, 2, 2, 4, 2])
SHORT = sentence("mice")
# The student's ids: 2 cats, 3 chase, 4 mice; the source adds 5 big and 8 Zorb.
TARGET = [2, 8, 5, 4, END]


def test_the_distribution_is_the_one_that_the_likelihood_uses():
    network, batch = tiny_network(), training_batch([SOURCE, SHORT], [TARGET, [4, END]])
    true = torch.nn.functional.one_hot(torch.tensor([*TARGET, 4, END]), VOCABULARY.id_count)
    assert_allclose(distribution(network, batch).sum(dim=1), 1, atol=1e-5)
    assert_allclose(cross_entropy(network, batch, true), network(batch), atol=1e-4)


def test_a_teacher_with_other_words_is_translated():
    words = Vocabulary([*SPECIAL_WORDS, "mice", "dogs", "big", "chase"], ["cats"], ["ROOT", "dep"])
    network = tiny_network(1, words)
    # The teacher's ids: 2 mice, 3 dogs, 4 big, 5 chase; the source adds 7 cats and 9 Zorb.
    own = to_tensors([Example(encode(SOURCE, words), [7, 9, 4, 2, END], 0)], CPU)
    predicted = distribution(network, own)
    expected = torch.zeros(len(TARGET), VOCABULARY.id_count)
    for theirs, ours in {
        END: END,
        UNKNOWN: UNKNOWN,
        2: 4,
        3: UNKNOWN,
        4: 5,
        5: 3,
        7: 2,
        9: 8,
    }.items():
        expected[:, ours] += 0.75 * predicted[:, theirs]
    expected[range(len(TARGET)), TARGET] += 0.25

    teacher = Teacher(Checkpoint(network, words, {}, {}), VOCABULARY, CPU)
    longer = sentence("mice chase big big cats and Yip")
    taught = teacher(training_batch([SOURCE, longer], [TARGET, [4] * 6 + [END]]))
    assert_allclose(taught[: len(TARGET)], expected, atol=1e-5)
    assert taught.sum(dim=1).tolist() == pytest.approx([1] * 12, abs=1e-5)
