"""The built-in model, through the Python interface."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, repeat

import pytest

from helpers import NEWS, ROOT, TEXTS, texts_of
from sba_runtime import DeviceError, SbaError, Summarizer
from sba_runtime.bundle import BUILT_IN, Bundle, file_hash
from sba_runtime.devices import gpu_count, open_session
from sba_runtime.options import Options
from sba_runtime.pipeline import Pipeline
from sba_train import pipeline_files
from sba_train.checkpoint import Checkpoint
from sba_train.eager import EagerEngine

CHECKPOINT = ROOT / "checkpoints" / "built_in.pt"
NUMBER = re.compile(r"\$?\d(?:[\d.,-]*\d)?")
without_gpu = pytest.mark.skipif(gpu_count() > 0, reason="needs a machine without a GPU")


@pytest.fixture(scope="module")
def headlines(summarizer):
    return [summarizer.summarize(text) for text in TEXTS]


def test_headlines_are_short_and_made_of_the_source(headlines):
    for text, headline in zip(TEXTS, headlines, strict=True):
        # A source that is no longer than a headline may keep all its words.
        assert 2 <= len(headline.text.split()) < max(len(text.split()), 13)
        assert headline.text[0].isupper() or headline.text[0].isdigit()
        assert not re.search(r"<|\bunk\b| [,.:']s?( |$)|\b(\w+) \2\b", headline.text)
        assert set(NUMBER.findall(headline.text)) <= set(NUMBER.findall(text))
        copied = [token for token in headline.tokens if token.span]
        assert len(copied) >= 2
        assert all(text[slice(*token.span)].lower() == token.text.lower() for token in copied)


def test_the_checkpoint_in_the_repository_is_the_built_in_model(headlines):
    assert Bundle.open(BUILT_IN).manifest["checkpoint_sha256"] == file_hash(CHECKPOINT)
    checkpoint = Checkpoint.load(CHECKPOINT)
    parser = pipeline_files.open_parser(checkpoint.parser_files)
    eager = Pipeline(parser, checkpoint.vocabulary, EagerEngine(checkpoint.network))
    expected = eager.run(TEXTS, Options())
    assert texts_of(headlines) == texts_of(expected)
    assert [h.score for h in headlines] == pytest.approx([h.score for h in expected], abs=1e-4)


def test_batches_and_threads_change_no_headline(summarizer, headlines):
    assert texts_of(summarizer.summarize_batch(TEXTS)) == texts_of(headlines)
    assert texts_of(Summarizer(threads=3).summarize_batch(TEXTS)) == texts_of(headlines)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(summarizer.summarize, TEXTS)) == headlines


def test_iteration_is_lazy(summarizer):
    assert texts_of(islice(summarizer.summarize_iter(repeat("Hi")), 3)) == ["Hi"] * 3


@pytest.mark.parametrize("text", ["", "...", "42", "😀", "Zelmora wins."])
def test_nothing_is_invented_for_next_to_nothing(summarizer, text):
    assert summarizer.summarize(text).text == text


@pytest.mark.parametrize(("words", "chars"), [(4, None), (6, None), (None, 30), (5, 20)])
def test_limits_hold(summarizer, words, chars):
    for text in texts_of(summarizer.summarize_batch(TEXTS, max_words=words, max_chars=chars)):
        assert 0 < len(text.split()) <= (words or 99)
        assert len(text) <= (chars or 999)
        assert not re.search(r"( to| the| of|,)$", text)


def test_a_long_text_says_that_it_was_cut(summarizer):
    assert summarizer.summarize(" ".join(NEWS)).truncated
    assert not summarizer.summarize(NEWS[0]).truncated


@pytest.mark.parametrize(
    "misuse",
    [
        lambda s: s.summarize(None),
        lambda s: s.summarize("x", beam_size=0),
        lambda s: s.summarize("x", beam_size=True),
        lambda s: s.summarize("x", max_chars=0),
        lambda s: s.summarize("x", length_penalty=float("nan")),
        lambda s: s.summarize("x", num_hypotheses=0),
        lambda s: s.summarize("x", banned_words="one string"),
        lambda s: s.summarize("x", banned_words=[1]),
        lambda s: s.summarize_batch("one string"),
        lambda _: Summarizer(device="tpu"),
        lambda _: Summarizer(threads=0),
        lambda _: Summarizer(max_waiting=0),
        lambda _: Summarizer(model=5),
        lambda s: s.summarize_batch(None),
        lambda s: s.summarize_batch([b"bytes"]),
    ],
)
def test_misuse_raises_our_error(summarizer, misuse):
    with pytest.raises(SbaError):
        misuse(summarizer)


@without_gpu
def test_auto_is_the_cpu_and_cuda_is_refused():
    assert Summarizer().device == "cpu"
    with pytest.raises(DeviceError, match="driver"):
        Summarizer(device="cuda")


@without_gpu
def test_a_cuda_session_never_falls_back():
    with pytest.raises(DeviceError, match=r"\[cuda\]"):
        open_session(BUILT_IN / "decoder_step.onnx", "cuda")


def test_the_runtime_needs_neither_torch_nor_onnx():
    script = (
        "import sys; sys.modules.update(torch=None, onnx=None, sba_train=None, sba_export=None);"
        f"import sba_runtime.cli; from sba_runtime import Summarizer;"
        f"print(Summarizer().summarize({NEWS[0]!r}))"
    )
    assert len(subprocess.check_output([sys.executable, "-c", script]).split()) > 2


@pytest.mark.parametrize("placeholder", ["<unk>", "UNK", "unk"])
def test_a_corpus_placeholder_never_reaches_a_headline(summarizer, placeholder):
    text = f"{placeholder} agreed on Monday to buy the mining group {placeholder} for cash."
    assert "unk" not in summarizer.summarize(text).text.lower()
