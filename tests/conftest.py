import pytest
import torch

from helpers import VOCABULARY, tiny_network
from sba_export.writer import export
from sba_runtime import Summarizer
from sba_runtime.bundle import BUILT_IN, PARSER_FOLDER
from sba_runtime.parsing import Parser
from sba_train import pipeline_files
from sba_train.checkpoint import Checkpoint

torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keep parsed pairs out of the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SBA_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def parser():
    return Parser.load(BUILT_IN / PARSER_FOLDER)


@pytest.fixture(scope="session")
def summarizer():
    return Summarizer(device="cpu")


@pytest.fixture(scope="session")
def tiny_checkpoint(tmp_path_factory):
    path = tmp_path_factory.mktemp("tiny") / "tiny.pt"
    Checkpoint(tiny_network(), VOCABULARY, pipeline_files.pack(None), {}).save(path)
    return path


@pytest.fixture(scope="session")
def tiny_bundle(tiny_checkpoint):
    out = tiny_checkpoint.with_suffix(".sba")
    export(tiny_checkpoint, out, force=False, report=print)
    return out
