"""The plain way to run a bundle's model: eager PyTorch behind stock spaCy."""

from pathlib import Path

import torch

from sba_runtime.buckets import BucketEngine
from sba_runtime.bundle import PARSER_FOLDER, Bundle
from sba_runtime.parsing import Parser
from sba_runtime.pipeline import Pipeline
from sba_train.checkpoint import Checkpoint
from sba_train.eager import EagerEngine


def eager_on_card(path: Path, device: str) -> EagerEngine | None:
    """None if this build of torch cannot use the device."""
    if device != "cpu" and not torch.cuda.is_available():
        return None
    return _OnCard(Checkpoint.of_bundle(Bundle.open(path)).network.to(device))


class _OnCard(EagerEngine):
    capacity = staticmethod(BucketEngine.capacity)


def eager_pipeline(path: Path, threads: int) -> Pipeline:
    """The same weights, search and rules, on the CPU."""
    torch.set_num_threads(threads)
    bundle = Bundle.open(path)
    parser = Parser.load(path / PARSER_FOLDER)
    return Pipeline(parser, bundle.vocabulary(), EagerEngine(Checkpoint.of_bundle(bundle).network))
