import json
import shutil
from dataclasses import replace

import onnx
import pytest
import spacy
import torch

from helpers import NEWS, VOCABULARY, assert_one_line_error, run, tiny_network
from sba_export import writer
from sba_runtime import ModelError, OptionError, Summarizer
from sba_runtime.bundle import BUILT_IN, GRAPHS, PARSER_GRAPH, STEP, Bundle
from sba_runtime.search import HOST_INPUTS
from sba_train import pipeline_files
from sba_train.checkpoint import Checkpoint

HOST_OPERATORS = {"Shape", "Size", "If", "Loop", "Scan", "NonZero", "Range", "ConstantOfShape"}


@pytest.fixture
def traced_already(monkeypatch, tiny_bundle):
    """Spare the seconds of tracing the tiny network again."""
    graphs = {name: onnx.load(tiny_bundle / name) for name in GRAPHS}
    monkeypatch.setattr(writer, "export_graphs", lambda *_: graphs)


def export(source, out, force=False):
    writer.export(source, out, force=force, report=print)


def test_the_graphs_agree_with_pytorch(tiny_bundle):
    parity = Bundle.open(tiny_bundle).manifest["parity"]
    assert any(len(set(batch["lengths"])) > 2 for batch in parity["batches"])
    for batch in parity["batches"]:
        assert max(batch["encoder"], batch["structure"], batch["decoder_step"]) < 1e-4
    assert parity["parser"] < 1e-4


@pytest.mark.parametrize("built_in", [False, True])
def test_the_step_has_no_control_flow_and_no_host_node(tiny_bundle, built_in):
    graph = onnx.load((BUILT_IN if built_in else tiny_bundle) / STEP).graph
    assert not {node.op_type for node in graph.node} & {*HOST_OPERATORS, "GRU"}
    assert {node.op_type for node in graph.node if set(node.input) & {*HOST_INPUTS}} == {"TopK"}
    constants = {tensor.name for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type in ("Reshape", "Slice", "Squeeze", "Unsqueeze", "Split", "Expand"):
            assert set(node.input[1:]) <= constants


def test_a_bundle_gives_its_weights_back_exactly(tiny_bundle):
    loaded = Checkpoint.of_bundle(Bundle.open(tiny_bundle)).network.state_dict()
    assert all(torch.equal(loaded[name], w) for name, w in tiny_network().state_dict().items())


@pytest.mark.parametrize("part", ["encoder.bridge", "structure.keys", "decoder.features"])
def test_graphs_that_disagree_write_nothing(traced_already, tiny_checkpoint, tmp_path, part):
    checkpoint = Checkpoint.load(tiny_checkpoint)
    checkpoint.network.get_submodule(part).bias.data += 0.1
    checkpoint.save(tmp_path / "other.pt")
    with pytest.raises(ModelError, match="nothing was written"):
        export(tmp_path / "other.pt", tmp_path / "other.sba")
    assert [path.name for path in tmp_path.iterdir()] == ["other.pt"]


def test_only_force_replaces_a_bundle(traced_already, tiny_checkpoint, tiny_bundle, tmp_path):
    out = shutil.copytree(tiny_bundle, tmp_path / "old.sba")
    (out / STEP).write_text("old")
    with pytest.raises(OptionError, match="--force"):
        export(tiny_checkpoint, out)
    assert (out / STEP).read_text() == "old"
    export(tiny_checkpoint, out, force=True)
    assert Bundle.open(out).vocabulary().keys == VOCABULARY.keys
    assert list(tmp_path.iterdir()) == [out]


def test_force_never_removes_other_files(tiny_checkpoint, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    (tmp_path / "app" / "parser").mkdir(parents=True)
    (tmp_path / "app" / "manifest.json").write_text("{}")
    for out in (tmp_path, tmp_path / "thesis.txt", tmp_path / "app"):
        with pytest.raises(OptionError, match="not just a bundle"):
            export(tiny_checkpoint, out, force=True)
    assert (tmp_path / "thesis.txt").read_text() == "mine"


def test_another_spacy_pipeline_is_trimmed_and_runs(traced_already, tiny_checkpoint, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("tok2vec")
    nlp.add_pipe("tagger").add_label("NN")
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 96}
    nlp.add_pipe("parser", config={"model": {"tok2vec": listener}}).add_label("dep")
    nlp.initialize()
    nlp.to_disk(tmp_path / "nlp")
    (tmp_path / "nlp" / "LICENSE").write_text("terms")
    files = pipeline_files.pack(str(tmp_path / "nlp"))
    assert {"tok2vec/model", "parser/model", "LICENSE"} <= files.keys()
    assert "tagger/model" not in files
    replace(Checkpoint.load(tiny_checkpoint), parser_files=files).save(tmp_path / "other.pt")
    export(tmp_path / "other.pt", tmp_path / "other.sba")
    assert not (tmp_path / "other.sba" / PARSER_GRAPH).exists()
    assert Summarizer(tmp_path / "other.sba").summarize(NEWS[0]).text


def flip_a_byte(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda data: data[:9000], lambda _: b"", flip_a_byte])
def test_a_damaged_checkpoint_is_named(tiny_checkpoint, tmp_path, damage):
    (tmp_path / "bad.pt").write_bytes(damage(tiny_checkpoint.read_bytes()))
    with pytest.raises(ModelError, match=r"bad\.pt is damaged"):
        Checkpoint.load(tmp_path / "bad.pt")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "format version 99"),
        ({"format": "other"}, "not an sba-checkpoint"),
        ({"weights": {}}, "damaged"),
        ({"parser": {"../escape": torch.zeros(1, dtype=torch.uint8)}}, "outside"),
    ],
)
def test_a_foreign_checkpoint_is_refused(tiny_checkpoint, tmp_path, change, message):
    torch.save(torch.load(tiny_checkpoint, weights_only=True) | change, tmp_path / "other.pt")
    with pytest.raises(ModelError, match=message):
        Checkpoint.load(tmp_path / "other.pt")


@pytest.mark.parametrize("name", [STEP, "weights.bin", "parser/parser/model", "manifest.json"])
def test_a_damaged_bundle_names_the_file(tiny_bundle, tmp_path, name):
    out = shutil.copytree(tiny_bundle, tmp_path / "bad.sba")
    (out / name).write_bytes((out / name).read_bytes()[:100])
    with pytest.raises(ModelError, match=name):
        Summarizer(out)
    (out / name).unlink()
    with pytest.raises(ModelError, match=name):
        Summarizer(out)


def test_a_newer_bundle_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": "sba-bundle", "version": 99}))
    with pytest.raises(ModelError, match="format version 99"):
        Summarizer(tmp_path)


def test_an_older_bundle_says_what_to_do(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": "sba-bundle", "version": 1}))
    with pytest.raises(ModelError, match="export its checkpoint again"):
        Summarizer(tmp_path)


def test_the_command_reports_a_missing_checkpoint(tmp_path):
    assert_one_line_error(run("sba-export", tmp_path / "none.pt"), "none.pt", "No such file")
