"""A run's folder: its configuration, resuming, stopping, and several processes."""

import signal
import subprocess
import sys
import tomllib

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import command, invented_pairs, same_weights, train, weights, write_pairs
from sba_runtime import ModelError, OptionError, SbaError
from sba_train import run_folder
from sba_train.checkpoint import Checkpoint
from sba_train.configuration import layered
from sba_train.trainer import Trainer


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """Arguments for a run of 12 steps an epoch."""
    pairs = write_pairs(tmp_path_factory.mktemp("pairs") / "a.jsonl", invented_pairs(100, 0))
    return [pairs, "--batch-size", 8]


def curve(out, name):
    return EventAccumulator(str(out / "curves")).Reload().Scalars(name)


def facts(path):
    return Checkpoint.load(path).training


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_20_steps_and_20_more_are_40(small, tmp_path, preset):
    whole, halves = tmp_path / "whole", tmp_path / "halves"
    train(*small, "--preset", preset, "--out", whole, "--max-steps", 40)
    train(*small, "--preset", preset, "--out", halves, "--max-steps", 20)
    assert not same_weights(whole / "last.pt", halves / "last.pt")
    assert "steps 21 to 40" in train("--out", halves, "--resume", "--max-steps", 40)
    assert same_weights(whole / "last.pt", halves / "last.pt")
    assert [point.step for point in curve(halves, "loss/train")] == [10, 20, 30, 40]
    assert curve(halves, "loss/dev")[-1].value == pytest.approx(
        facts(whole / "last.pt")["best_dev_loss"]
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_goes_on_exactly(small, tmp_path, name):
    arguments = [*small, "--validate-every", 7, "--patience", 0, "--threads", 1, "--device", "cpu"]
    endless = [command("sba-train"), *arguments, "--max-steps", 9999, "--out", tmp_path / "a"]
    with subprocess.Popen(list(map(str, endless)), stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("step 14/"))
        process.send_signal(getattr(signal, name))
        rest = process.stderr.read()
    if name == "SIGINT":
        assert process.returncode == 130
        assert "--resume" in rest and "Traceback" not in rest
    steps = facts(tmp_path / "a" / "last.pt")["step"] + 10
    train("--out", tmp_path / "a", "--resume", "--max-steps", steps)
    train(*arguments, "--out", tmp_path / "b", "--max-steps", steps)
    for file in ("last.pt", "best.pt"):
        assert same_weights(tmp_path / "a" / file, tmp_path / "b" / file)


def test_a_resume_refuses_other_settings_other_pairs_and_a_damaged_file(small, tmp_path):
    train(*small, "--out", tmp_path, "--max-steps", 2)
    before = (tmp_path / "last.pt").read_bytes()
    assert "ended at step 2" in train("--out", tmp_path, "--resume")
    with pytest.raises(OptionError, match=r"keeps its --batch-size \(8\)"):
        train("--out", tmp_path, "--resume", "--batch-size", 4)
    with pytest.raises(OptionError, match="pairs are not those"):
        train(
            write_pairs(tmp_path / "b.jsonl", invented_pairs(9, 1)), "--out", tmp_path, "--resume"
        )
    with pytest.raises(OptionError, match=r"keeps its --init \(none\)"):
        train("--out", tmp_path, "--resume", "--init", "built-in")
    with pytest.raises(OptionError, match="no run to resume"):
        train("--out", tmp_path / "none", "--resume")
    assert (tmp_path / "last.pt").read_bytes() == before
    (tmp_path / "last.pt").write_bytes(before[:9000])
    with pytest.raises(ModelError, match="cut short"):
        train("--out", tmp_path, "--resume")


def test_a_resume_mends_a_missing_best_and_never_restarts_over_one(small, tmp_path):
    train(*small, "--out", tmp_path, "--max-steps", 2)
    before = (tmp_path / "best.pt").rename(tmp_path / "kept.pt")
    train("--out", tmp_path, "--resume")
    assert same_weights(tmp_path / "best.pt", before)
    (tmp_path / "last.pt").unlink()
    with pytest.raises(OptionError, match=r"no last\.pt"):
        train(*small, "--out", tmp_path, "--resume")


def test_a_users_own_configuration_is_not_overwritten(small, tmp_path):
    (tmp_path / "sba-train.toml").write_text("epochs = 1")
    with pytest.raises(OptionError, match="rename your own file"):
        train(*small, "--out", tmp_path, "--config", tmp_path / "sba-train.toml")


def test_another_preset_keeps_what_the_user_chose():
    saved = {"preset": "default", "batch_size": 8, "learning_rate": 0.002}
    assert layered(saved, {"preset": "paper"}) == {"preset": "paper", "batch_size": 8}
    assert layered({"learning_rate": 0.002}, {"preset": "paper"})["learning_rate"] == 0.002


def test_a_run_is_never_overwritten(small, tmp_path):
    arguments = [*small, "--out", tmp_path, "--max-steps", 2]
    train(*arguments)
    before = (tmp_path / "best.pt").read_bytes()
    with pytest.raises(OptionError, match="already holds a run"):
        train(*arguments)
    with pytest.raises(OptionError, match="which it needs"):
        train(*arguments, "--force", "--init", tmp_path / "best.pt")
    with run_folder.claimed(tmp_path), pytest.raises(OptionError, match="another run"):
        train(*arguments, "--force")
    train(*arguments, "--force", "--seed", 1)
    assert (tmp_path / "replaced-1" / "best.pt").read_bytes() == before
    assert (tmp_path / "replaced-1" / "held-out.jsonl").exists()
    assert facts(tmp_path / "best.pt")["seed"] == 1


def test_early_stopping_keeps_the_best(small, tmp_path, monkeypatch):
    losses = iter([3.0, 2.0, 2.5, 2.1, 1.0])
    monkeypatch.setattr(Trainer, "dev_loss", lambda _: next(losses))
    said = train(*small, "--out", tmp_path, "--validate-every", 2, "--patience", 2)
    assert "stopped early: no gain since step 4" in said
    assert [facts(tmp_path / name)["step"] for name in ("best.pt", "last.pt")] == [4, 8]
    assert "raise --patience" in train("--out", tmp_path, "--resume")


def test_a_nan_replaces_no_checkpoint(small, tmp_path, monkeypatch):
    train(*small, "--out", tmp_path, "--max-steps", 2)
    before = {path: path.read_bytes() for path in tmp_path.glob("*.pt")}
    monkeypatch.setattr("sba_train.learner.Learner.rate", 1e30)
    with pytest.raises(SbaError, match="diverged"):
        train("--out", tmp_path, "--resume", "--max-steps", 30)
    assert {path: path.read_bytes() for path in tmp_path.glob("*.pt")} == before


def test_flags_override_the_file_and_the_saved_file_repeats_the_run(tmp_path):
    write_pairs(tmp_path / "a.jsonl", invented_pairs(40, 0))
    text = 'pairs = "a.jsonl"\npreset = "paper"\nmax-steps = 9\nbatch_size = 20\nseed = 3\n'
    (tmp_path / "run.toml").write_text(text, encoding="utf-8-sig")
    train("--config", tmp_path / "run.toml", "--out", tmp_path / "a", "--epochs", 1, "--seed", 0)
    saved = tomllib.loads((tmp_path / "a" / "sba-train.toml").read_text())
    assert (saved["seed"], saved["batch_size"], saved["learning_rate"]) == (0, 20, 0.0004)
    assert facts(tmp_path / "a" / "last.pt")["step"] == 2
    assert str(tmp_path) not in str(facts(tmp_path / "a" / "best.pt"))
    train("--config", tmp_path / "a" / "sba-train.toml", "--out", tmp_path / "b")
    assert same_weights(tmp_path / "a" / "last.pt", tmp_path / "b" / "last.pt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bach_size = 4", "no setting 'bach_size'; is it 'batch_size'"),
        ("force = true", "no setting 'force'"),
        ("batch_size = 1.5", "batch_size: "),
        ("batch_size = 0", "batch_size: "),
        ("batch_size = [1]", "takes a single value"),
        ('variant = "lstm"', "variant: "),
        ("epochs =", "is not TOML"),
    ],
)
def test_a_bad_file_names_its_key(tmp_path, text, message):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(OptionError, match=message):
        train("--config", tmp_path / "run.toml", "--out", tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="gloo's loopback interface is named for Linux")
def test_two_processes_learn_what_one_does(small, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    arguments = [*small, "--max-steps", 30, "--precision", "float32", "--device", "cpu"]
    train(*arguments, "--out", tmp_path / "one")
    rendezvous = [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    launch = [command("torchrun"), *rendezvous, "--nproc-per-node", 2, "-m", "sba_train"]
    two = [*launch, *arguments, "--out", tmp_path / "two"]
    result = subprocess.run(list(map(str, two)), capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("in 2 processes") == 1
    ours, theirs = (tmp_path / name / "last.pt" for name in ("one", "two"))
    torch.testing.assert_close(weights(ours), weights(theirs), atol=1e-4, rtol=0)
    assert facts(ours)["best_dev_loss"] == pytest.approx(facts(theirs)["best_dev_loss"], abs=1e-4)
