import gzip
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from spacy.vocab import Vocab

from helpers import VOCABULARY, assert_one_line_error, run, write_pairs
from sba_runtime import SbaError
from sba_train import pipeline_files, trainer
from sba_train.checkpoint import Checkpoint
from sba_train.corpus import Corpus
from sba_train.lexicon import build_vocabulary
from sba_train.preparation import load_corpus, untrained
from sba_train.settings import Settings
from sba_train.vectors import fill_embeddings

VERBS = {"bought": "buys", "sold": "sells", "lost": "loses"}
GOODS = ["ships", "farms", "shops", "mines"]
SETTINGS = Settings(max_steps=4, batch_size=4, validate_every=2)


def invented_pairs(count, seed):
    """Headlines that need a generated verb, and a copied name and figure never seen before."""
    draw = random.Random(seed)
    for _ in range(count):
        name = "".join(draw.choice("bdfgklmz") + draw.choice("aeiou") for _ in range(4)).title()
        verb, goods = draw.choice(list(VERBS)), draw.choice(GOODS)
        figure, other = (f"{number / 10}" for number in draw.sample(range(10, 100), 2))
        opening = draw.choice(["", "On Monday, ", f"After {other} years, "])
        yield (
            f"{opening}{name} {verb} {figure} million {goods}, a spokesman said.",
            f"{name} {VERBS[verb]} {figure} million {goods}",
        )


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    pairs = write_pairs(tmp_path_factory.mktemp("pairs") / "a.jsonl", invented_pairs(12, 0))
    files = pipeline_files.pack(None)
    corpus, vocabulary = load_corpus([pairs], [pairs], [pairs], files, SETTINGS, "utf-8")

    def train(out, settings=SETTINGS):
        start = untrained(corpus, vocabulary, files, settings, None)
        trainer.train(start, corpus, settings, torch.device("cpu"), out)
        return Checkpoint.load(out / "last.pt")

    return train


def test_train_export_run(tmp_path):
    plain = write_pairs(tmp_path / "a.jsonl", [*invented_pairs(600, 0), ("", "x"), ("y", " ")])
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(plain.read_bytes()))
    dev = write_pairs(tmp_path / "dev.jsonl", invented_pairs(20, 1))
    arguments = [tmp_path / "a.jsonl.gz", "--dev", dev, "--out", tmp_path / "run"]
    trained = run("sba-train", *arguments, "--max-steps", 150, "--batch-size", 16, "--threads", 1)
    assert trained.returncode == 0, trained.stderr
    assert "skipped 2 with an empty source or target (line 601, 602)" in trained.stderr
    assert "dev loss" in trained.stderr
    assert sorted(path.name for path in (tmp_path / "run").iterdir()) == ["best.pt", "last.pt"]
    assert_one_line_error(run("sba-train", *arguments), "already holds a run")

    first = (tmp_path / "run").rename(tmp_path / "first") / "best.pt"
    again = [*arguments, "--init", first, "--teacher", first, "--max-steps", 3, "--threads", 1]
    assert_one_line_error(run("sba-train", *again, "--related", dev), "0 --related files")
    assert run("sba-train", *again, "--learning-rate", 1e-4).returncode == 0

    second = (tmp_path / "run").rename(tmp_path / "second") / "best.pt"
    risky = [*arguments, "--minimize-risk", "--max-steps", 3, "--batch-size", 8, "--threads", 1]
    assert_one_line_error(run("sba-train", *risky), "needs --init")
    assert "dev risk" in run("sba-train", *risky, "--init", second, "--learning-rate", 1e-4).stderr

    exported = run("sba-export", tmp_path / "run" / "best.pt")
    assert (exported.returncode, exported.stderr) == (0, "")
    assert "Parity" in exported.stdout

    sources, targets = zip(*invented_pairs(30, 2), strict=True)
    result = run("sba-run", "--model", tmp_path / "run" / "best.sba", stdin="\n".join(sources))
    assert result.stdout.splitlines() == list(targets)


def test_the_same_seed_gives_the_same_weights(prepared, tmp_path):
    first, second = (prepared(tmp_path).network.state_dict() for _ in range(2))
    assert all(torch.equal(first[name], second[name]) for name in first)


def test_best_is_the_best_and_last_is_the_last(prepared, tmp_path, monkeypatch):
    losses = iter([3.0, 2.0, 2.5])
    monkeypatch.setattr(trainer, "validate", lambda *_: next(losses))
    assert prepared(tmp_path, replace(SETTINGS, max_steps=5)).training["step"] == 5
    assert Checkpoint.load(tmp_path / "best.pt").training["step"] == 4


def test_a_diverged_run_replaces_no_checkpoint(prepared, tmp_path):
    prepared(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(SbaError, match="diverged"):
        prepared(tmp_path, replace(SETTINGS, learning_rate=1e30))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_related_set_has_at_most_three_times_the_main_ones_weight():
    corpus = Corpus(["main"] * 3, [["large"] * 50, ["small"]], [])
    assert sorted(corpus.draw_epoch(random.Random(0))) == ["large"] * 9 + ["main"] * 3 + ["small"]
    assert corpus.epoch_size == 13


def test_output_words_keep_their_usual_case_and_hold_no_figure():
    source = ["Then", "the", "UN", "spent", "4.2", "on", "unk"]
    target = ["un", "spends", "3.5", "unk"]
    vocabulary = build_vocabulary([(source, target, 0)], [], inputs=99, outputs=99)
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
    assert "PM" in build_vocabulary([pair], [], inputs=99, outputs=99).outputs


def test_output_words_are_the_main_styles_and_other_words_keep_their_case():
    source = ["the", "talks", "in", "Lima", "end", "and", "stall", "today"]
    pairs = [(source, ["Lima"], 0), (["talks"], ["end"], 0), *[(["talks"], ["stall"], 1)] * 9]
    vocabulary = build_vocabulary(pairs, [], inputs=99, outputs=3)
    assert vocabulary.outputs[2:] == ["end"]
    words = ["End", "Talks", "Lima", "Zorb"]
    assert list(map(vocabulary.is_common, words)) == [True, True, False, False]
