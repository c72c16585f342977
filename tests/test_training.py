"""From pairs to headlines, through the commands."""

import gzip

import pytest

from helpers import assert_one_line_error, invented_pairs, run, train, write_pairs
from sba_runtime import OptionError
from sba_runtime.bundle import BUILT_IN
from sba_train.checkpoint import Checkpoint

QUICK = ["--batch-size", 16, "--threads", 1]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    plain = write_pairs(folder / "a.jsonl", [*invented_pairs(600, 0), ("", "x"), ("y", " ")])
    (folder / "a.jsonl.gz").write_bytes(gzip.compress(plain.read_bytes()))
    arguments = [folder / "a.jsonl.gz", "--out", folder / "run", "--max-steps", 200, *QUICK]
    trained = run("sba-train", *arguments)
    assert trained.returncode == 0, trained.stderr
    assert "skipped 2 (line 601, 602): an empty source or target" in trained.stderr
    assert "570 pairs to train on, and 30 to validate on" in trained.stderr
    assert_one_line_error(run("sba-train", *arguments), "already holds a run")
    return folder / "run" / "best.pt"


def test_train_tune_export_run(first, tmp_path):
    verbs = [("bought", "buys"), ("leased", "leases"), ("rebuilt", "rebuilds")]
    pairs = write_pairs(tmp_path / "b.jsonl", invented_pairs(600, 1, verbs))
    said = train(pairs, "--init", first, "--out", tmp_path, "--max-steps", 400, *QUICK)
    assert "words to read and 2 to write" in said

    exported = run("sba-export", tmp_path / "best.pt")
    assert (exported.returncode, exported.stderr) == (0, "")
    assert "Parity" in exported.stdout
    sources, targets = zip(*invented_pairs(30, 2, verbs), strict=True)
    result = run("sba-run", "--model", tmp_path / "best.sba", stdin="\n".join(sources))
    assert result.stdout.splitlines() == list(targets)


def test_a_teacher_and_minimum_risk(first, tmp_path):
    pairs = write_pairs(tmp_path / "a.jsonl", invented_pairs(40, 1))
    short = [pairs, "--max-steps", 3, *QUICK]
    assert "dev loss" in train(*short, "--teacher", first, "--out", tmp_path / "taught")
    assert "dev risk" in train(*short, "--init", first, "--minimize-risk", "--out", tmp_path)


def test_the_built_in_model_is_tuned_without_its_checkpoint(tmp_path):
    pairs = write_pairs(
        tmp_path / "a.jsonl", [(f"Zorbex sold {n} quibs.", "Zorbex quibs") for n in range(9)]
    )
    train(pairs, "--init", "built-in", "--out", tmp_path, "--max-steps", 1, *QUICK)
    assert Checkpoint.load(tmp_path / "best.pt").vocabulary.inputs[-2:] == ["zorbex", "quibs"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--minimize-risk"], "needs --init"),
        (["--init", BUILT_IN, "--variant", "pgn"], "settles the variant, which is sba"),
        (["--init", BUILT_IN, "--size", "large"], "settles the size"),
        (["--init", BUILT_IN, "--output-words", 9], "none can be dropped"),
        (["--init", BUILT_IN, *["--related", "b.jsonl"] * 9], "--related files; give no more"),
        (["--preset", "paper", "--related", "b.jsonl"], "no styles"),
        (["--targets", "b.txt", "--targets", "c.txt"], "1 files of sentences and 2 of headlines"),
        (["--resume", "--force"], "choose one"),
    ],
)
def test_options_that_conflict_are_refused_before_any_reading(tmp_path, arguments, message):
    with pytest.raises(OptionError, match=message):
        train(tmp_path / "missing.jsonl", "--out", tmp_path, *arguments)
