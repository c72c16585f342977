"""The plain way to run a bundle's model: eager PyTorch behind stock spaCy."""

from pathlib import Path

import torch

from sba_runtime.bundle import PARSER_FOLDER, Bundle
from sba_runtime.parsing import Parser
from sba_runtime.pipeline import Pipeline
from sba_train.checkpoint import Checkpoint
from sba_train.eager import EagerEngine


def eager_pipeline(path: Path, threads: int) -> Pipeline:
    """The same weights, search and rules, on the CPU."""
    torch.set_num_threads(threads)
    bundle = Bundle.open(path)
    parser = Parser.load(path / PARSER_FOLDER)
    return Pipeline(parser, bundle.vocabulary(), EagerEngine(Checkpoint.of_bundle(bundle).network))
