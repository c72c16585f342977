"""The beam step, eagerly and as a graph, against the training path's own scores."""

import random
from itertools import compress, product

import pytest

from helpers import VOCABULARY, search, sentence, tiny_network, training_batch
from sba_export.samples import sample_sentence
from sba_runtime.buckets import BucketEngine
from sba_runtime.engine import OnnxEngine
from sba_runtime.features import encode
from sba_runtime.options import Options
from sba_runtime.rules import Rules
from sba_runtime.vocabulary import END, SPECIAL_WORDS, Vocabulary
from sba_train.eager import EagerEngine
from sba_train.network.ops import top_k

SOURCE = sentence("Zorb cats 4.2 Yip cats", heads=[1, 1, 3, 1, 3])
WORDS = {2: "cats", 3: "chase", 4: "mice", 5: "Zorb", 7: "4.2", 8: "Yip"}


@pytest.fixture(params=["eager", "onnx", "buckets"])
def engine(request):
    if request.param == "eager":
        return EagerEngine(tiny_network())
    bundle = request.getfixturevalue("tiny_bundle")
    return OnnxEngine(bundle) if request.param == "onnx" else BucketEngine(bundle, "cpu")


def exhaustive(network, longest, max_chars=99, penalty=0):
    """Every permitted headline with its score, best first."""
    headlines = [
        list(ids)
        for length in range(1, longest + 1)
        for ids in product(WORDS, repeat=length)
        if all(ids.count(word) <= max(1, SOURCE.words.count(WORDS[word])) for word in ids)
        and len(" ".join(WORDS[word] for word in ids)) <= max_chars
    ]
    losses = network(training_batch([SOURCE] * len(headlines), [[*ids, END] for ids in headlines]))
    parts = losses.split([len(ids) + 1 for ids in headlines])
    scores = [-part.sum().item() / len(part) ** penalty for part in parts]
    return sorted(zip(headlines, scores, strict=True), key=lambda found: -found[1])


def assert_same(actual, expected):
    assert [ids for ids, _ in actual] == [ids for ids, _ in expected]
    assert [score for _, score in actual] == pytest.approx([s for _, s in expected], abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_a_wide_beam_equals_exhaustive_search(seed):
    network = tiny_network(seed)
    (found,) = search(EagerEngine(network), [SOURCE], Options(64, max_words=3, length_penalty=0))
    assert_same(found[:1], exhaustive(network, 3)[:1])


@pytest.mark.parametrize("max_chars", [3, 4, 8, 9, 99])
def test_the_best_headline_within_a_limit(engine, max_chars):
    (found,) = search(engine, [SOURCE], Options(64, 3, max_chars, length_penalty=0))
    assert_same(found[:1], exhaustive(tiny_network(), 3, max_chars)[:1])


@pytest.mark.parametrize("max_chars", [7, 8, 9])
def test_a_character_limit_is_exact(engine, max_chars):
    (found,) = search(engine, [SOURCE], Options(64, 3, max_chars, length_penalty=4))
    assert_same(found, exhaustive(tiny_network(), 3, max_chars, penalty=4))


def test_longer_headlines_carry_their_true_scores_through_the_reorder(engine):
    expected = exhaustive(tiny_network(), 3, penalty=3)
    (found,) = search(engine, [SOURCE], Options(64, max_words=3, length_penalty=3))
    assert len(expected[0][0]) == 3
    assert_same(found[:1], expected[:1])
    true_scores = {tuple(ids): score for ids, score in expected}
    assert len(found) > 64
    assert_same(found, [(ids, true_scores[tuple(ids)]) for ids, _ in found])


@pytest.mark.parametrize("beam", [1, 5, 11])
def test_a_sentence_alone_equals_it_in_a_batch_that_narrows(engine, beam):
    """Lengths recur, so the engine's kept buffers must carry nothing over either."""
    draw = random.Random(0)
    batch = [sample_sentence(VOCABULARY, length, draw) for length in (1, 12, 5, 2, 5, 30) * 2]
    options = Options(beam, length_penalty=2)
    together = search(engine, batch, options)
    assert len({max(len(ids) for ids, _ in found) for found in together}) > 2
    for source, found in zip(batch, together, strict=True):
        assert_same(search(engine, [source], options)[0], found)


def test_kept_buffers_are_bounded_and_keep_options_apart(tiny_bundle, monkeypatch):
    monkeypatch.setattr("sba_runtime.engine._KEPT_SHAPES", 3)
    engine, eager = OnnxEngine(tiny_bundle), EagerEngine(tiny_network())
    for turn, chars in enumerate((9, None, 9, 4, 14, None, 9) * 2):
        options = Options(2 + turn // 3, max_chars=chars, length_penalty=3 - turn % 2)
        assert_same(search(engine, [SOURCE], options)[0], search(eager, [SOURCE], options)[0])
        assert len(engine._idle) <= 3


@pytest.mark.parametrize("seed", range(5))
def test_a_model_that_never_wants_to_end_still_cannot_loop(seed):
    network = tiny_network(seed)
    network.decoder.output_bias[END] = -20
    source = sentence("Bora Bora of the cats of the mice")
    (found,) = search(EagerEngine(network), [source], Options(length_penalty=2))
    bora, of, the = 5, 7, 8
    assert len(found[0][0]) > 5
    for ids, _ in found:
        assert all(ids.count(word) <= (2 if word in (bora, of, the) else 1) for word in ids)
        assert ids[-1] not in (of, the)


def test_names_and_quantities_need_the_source():
    vocabulary = Vocabulary([*SPECIAL_WORDS, "Peru", "Chile", "two", "six-day", "wins"], [], [])
    source = sentence("PERU takes two")
    tables = Rules(vocabulary).tables([source], [encode(source, vocabulary)], Options(beam_size=1))
    assert list(compress(vocabulary.outputs, tables["quotas"][0, 0])) == ["Peru", "two", "wins"]


def test_top_k_sees_only_finite_values(monkeypatch):
    """CUDA's kernel pads rows with a finite value, and would return the padding's places."""
    finite = []

    def watched(values, k):
        finite.append(values.isfinite().all())
        return top_k(values, k)

    monkeypatch.setattr("sba_train.network.beam.top_k", watched)
    for options in (Options(), Options(max_chars=9)):
        search(EagerEngine(tiny_network()), [SOURCE, sentence("mice")], options)
    assert finite and all(finite)
