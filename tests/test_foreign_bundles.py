"""A bundle from elsewhere, whose manifest matches whatever was put in it."""

import json
import pickle
import shutil
from pathlib import Path

import onnx
import pytest

from sba_runtime import ModelError, Summarizer
from sba_runtime.bundle import BUILT_IN, ENCODER, MANIFEST, STEP, VOCABULARY, WEIGHTS, file_hash


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(BUILT_IN, tmp_path / "theirs.sba")


def vouch_for(bundle, *names):
    manifest = json.loads((bundle / MANIFEST).read_text())
    manifest["files"] |= {name: file_hash(bundle / name) for name in names}
    (bundle / MANIFEST).write_text(json.dumps(manifest))


def assert_refused(bundle, message):
    with pytest.raises(ModelError, match=message):
        Summarizer(bundle, "cpu")


def test_a_linked_folder_with_litter_in_it_opens(bundle, tmp_path):
    for name in ("README.md", "parser/.DS_Store", "parser/vocab/Thumbs.db"):
        (bundle / name).touch()
    (tmp_path / "current").symlink_to(bundle)
    assert Summarizer(tmp_path / "current", "cpu").summarize("Hi").text == "Hi"


def test_a_listed_path_cannot_leave_the_folder(bundle, tmp_path):
    (tmp_path / "outside").touch()
    original = (bundle / MANIFEST).read_bytes()
    for name in ("../outside", str(tmp_path / "outside")):
        (bundle / MANIFEST).write_bytes(original)
        vouch_for(bundle, name)
        assert_refused(bundle, "outside itself")


@pytest.mark.parametrize("name", [MANIFEST, WEIGHTS, "parser/vocab"])
def test_nor_can_a_link(bundle, tmp_path, name):
    (bundle / name).symlink_to((bundle / name).rename(tmp_path / "outside"))
    assert_refused(bundle, "is a link")


def test_nor_can_a_graph(bundle, tmp_path):
    shutil.copy(bundle / WEIGHTS, tmp_path / "outside")
    model = onnx.load(bundle / ENCODER, load_external_data=False)
    for entry in (entry for tensor in model.graph.initializer for entry in tensor.external_data):
        if entry.key == "location":
            entry.value = "../outside"
    (bundle / ENCODER).write_bytes(model.SerializeToString())
    vouch_for(bundle, ENCODER)
    assert_refused(bundle, ENCODER)


class Trap:
    def __init__(self, mark):
        self.mark = mark

    def __reduce__(self):
        return Path.touch, (self.mark,)


@pytest.mark.parametrize(
    ("name", "message"),
    [("parser/features.pkl", "is a pickle"), ("parser/vocab/vectors", "pickle")],
)
def test_no_pickle_is_loaded(bundle, tmp_path, name, message):
    (bundle / name).write_bytes(pickle.dumps(Trap(tmp_path / "sprung")))
    assert_refused(bundle, "does not list|has changed")
    vouch_for(bundle, name)
    assert_refused(bundle, message)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('factory = "parser"', 'source = "../another"'),
        ('factory = "parser"', 'factory = "llm"'),
        ('pipeline = ["parser"]', 'pipeline = ["parser", "../another"]'),
        ('lang = "en"', 'lang = ".cli"'),
        ("before_creation = null", 'before_creation = {"@callbacks": "spacy.anything.v1"}'),
        ("moves = null", 'moves = {"@readers": "srsly.read_json.v1", "path": "../another"}'),
        ("moves = null", "moves = ${corpora.dev}"),
        ("spacy.MaxoutWindowEncoder.v2", "spacy.TorchBiLSTMEncoder.v1"),
    ],
)
def test_the_parser_names_nothing_but_spacys_own_parts(bundle, old, new):
    config = bundle / "parser" / "config.cfg"
    config.write_text(config.read_text().replace(old, new))
    vouch_for(bundle, "parser/config.cfg")
    assert_refused(bundle, "the parser is refused")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (VOCABULARY, b"[1]"),
        (VOCABULARY, b'{"outputs": ["a", "b", "c"], "inputs": [], "labels": []}'),
        (STEP, b"no graph"),
        (STEP, (BUILT_IN / ENCODER).read_bytes()),
        (WEIGHTS, b"short"),
    ],
    ids=range(5),
)
def test_files_that_do_not_fit_give_our_error(bundle, name, content):
    (bundle / name).write_bytes(content)
    vouch_for(bundle, name)
    assert_refused(bundle, r"theirs\.sba")
