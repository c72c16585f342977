"""The beam step, eagerly and as a graph, against the training path's own scores."""

from itertools import compress, groupby, pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from helpers import search, sentence, tiny_network, training_batch
from sba_export.eager import EagerEngine
from sba_runtime.engine import OnnxEngine
from sba_runtime.features import encode
from sba_runtime.rules import Rules
from sba_runtime.search import Options, words_of
from sba_runtime.vocabulary import END, SPECIAL_WORDS, Vocabulary
from sba_train.network.ops import top_k

SOURCE = sentence("Zorb cats 4.2 Yip cats", heads=[1, 1, 3, 1, 3])
WORDS = {2: "cats", 3: "chase", 4: "mice", 5: "Zorb", 7: "4.2", 8: "Yip"}


@pytest.fixture(params=["eager", "onnx"])
def engine(request):
    if request.param == "eager":
        return EagerEngine(tiny_network())
    return OnnxEngine(request.getfixturevalue("tiny_bundle"), "cpu", threads=1)


def exhaustive(network, longest, max_chars=99):
    """Every permitted headline with its log-probability, best first."""
    headlines = [
        ids
        for length in range(1, longest + 1)
        for ids in product(WORDS, repeat=length)
        if all(ids.count(word) <= max(1, SOURCE.words.count(WORDS[word])) for word in ids)
        and all(first != second for first, second in pairwise(ids))
        and len(" ".join(WORDS[word] for word in ids)) <= max_chars
    ]
    losses = network(training_batch([SOURCE] * len(headlines), [[*ids, END] for ids in headlines]))
    scores = [-part.sum().item() for part in losses.split([len(ids) + 1 for ids in headlines])]
    return sorted(zip(scores, map(list, headlines), strict=True), reverse=True)


def assert_finds(best, expected):
    assert words_of(best["best_history"][0, 0]) == expected[1]
    assert best["best_scores"][0, 0] == pytest.approx(expected[0], abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_a_wide_beam_equals_exhaustive_search(seed):
    network = tiny_network(seed)
    best = search(EagerEngine(network), [SOURCE], Options(64, max_words=3, length_penalty=0))
    assert_finds(best, exhaustive(network, 3)[0])


@pytest.mark.parametrize("max_chars", [3, 4, 9, 99])
def test_the_best_headline_within_a_limit(engine, max_chars):
    best = search(engine, [SOURCE], Options(64, 3, max_chars, length_penalty=0))
    assert_finds(best, exhaustive(tiny_network(), 3, max_chars)[0])


def test_longer_headlines_carry_their_true_scores_through_the_reorder(engine):
    ranked = [(score / (len(ids) + 1) ** 3, ids) for score, ids in exhaustive(tiny_network(), 3)]
    ranked.sort(reverse=True)
    best = search(engine, [SOURCE], Options(64, max_words=3, length_penalty=3))
    assert len(ranked[0][1]) == 3
    assert_finds(best, ranked[0])
    true_scores = {tuple(ids): score for score, ids in ranked}
    found = [true_scores[tuple(words_of(row))] for row in best["best_history"][0, :20]]
    assert_allclose(best["best_scores"][0, :20], found, atol=1e-5)


@pytest.mark.parametrize("beam", [1, 5])
def test_a_sentence_alone_equals_it_in_a_padded_batch(engine, beam):
    batch = [sentence("mice"), SOURCE, sentence("big Qux chase a1 b2 c3 d4 e5 mice f6 g7 cats")]
    options = Options(beam, length_penalty=1.5)
    together = search(engine, batch, options)
    for row, source in enumerate(batch):
        alone = search(engine, [source], options)
        assert words_of(alone["best_history"][0, 0]) == words_of(together["best_history"][row, 0])
        assert_allclose(alone["best_scores"][0, 0], together["best_scores"][row, 0], atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_a_model_that_never_wants_to_end_still_cannot_loop(seed):
    network = tiny_network(seed)
    network.decoder.output_bias[END] = -20
    source = sentence("Bora Bora of the cats of the mice")
    best = search(EagerEngine(network), [source], Options(length_penalty=2))
    ids = words_of(best["best_history"][0, 0])
    bora, of, the = 5, 7, 8
    assert len(ids) > 5
    assert len(set(pairwise(ids))) == len(ids) - 1
    assert all(len(list(run)) <= 1 + (word == bora) for word, run in groupby(ids))
    assert all(ids.count(word) <= (2 if word in (bora, of, the) else 1) for word in ids)
    assert ids[-1] not in (of, the)


def test_a_name_that_the_source_doubles_may_stay_doubled():
    best = search(EagerEngine(tiny_network()), [sentence("Bora Bora")], Options(64, 2, None, 4))
    finished = best["best_history"][0][np.isfinite(best["best_scores"][0])]
    assert [5, 5] in map(words_of, finished)


def test_names_and_quantities_need_the_source():
    vocabulary = Vocabulary([*SPECIAL_WORDS, "Peru", "Chile", "two", "six-day", "wins"], [], [])
    source = sentence("PERU takes two")
    tables = Rules(vocabulary).tables([source], [encode(source, vocabulary)], width=3)
    allowed = compress(vocabulary.outputs, tables["word_bias"][0, 0] == 0)
    assert list(allowed) == ["Peru", "two", "wins"]


def test_top_k_sees_only_finite_values(monkeypatch):
    """CUDA's kernel pads rows with a finite value, and would return the padding's places."""
    finite = []

    def watched(values, k):
        finite.append(values.isfinite().all())
        return top_k(values, k)

    monkeypatch.setattr("sba_train.network.beam.top_k", watched)
    search(EagerEngine(tiny_network()), [SOURCE, sentence("mice")], Options(max_chars=9))
    assert finite and all(finite)
