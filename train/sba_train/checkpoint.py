"""A self-contained model file: weights, vocabulary and parser, with no code in it."""

import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sba_runtime.bundle import PARSER_FOLDER, WEIGHTS, Bundle, check_version, stays_inside
from sba_runtime.errors import ModelError, first_line
from sba_runtime.files import replacing
from sba_runtime.vocabulary import Vocabulary

from .network import NetworkConfig, Sba
from .pipeline_files import Files, read_folder

FORMAT = "sba-checkpoint"
VERSION = 3


@dataclass(frozen=True)
class Checkpoint:
    """A trained network and all that it needs."""

    network: Sba
    vocabulary: Vocabulary
    parser_files: Files
    training: dict[str, Any]
    """The run's settings and how far it had come."""
    resume: dict[str, Any] | None = None
    """The optimizer and the weights before averaging, which only `last.pt` has."""

    def save(self, path: Path, dtype: torch.dtype = torch.float32) -> None:
        """Write the file atomically, with the weights as `dtype`."""
        weights = self.network.named_parameters()  # Lists the shared embedding table once.
        content = {
            "format": FORMAT,
            "version": VERSION,
            "config": asdict(self.network.config),
            "weights": {name: weight.detach().to("cpu", dtype) for name, weight in weights},
            "vocabulary": self.vocabulary.as_dict(),
            "parser": {
                name: torch.from_numpy(np.frombuffer(data, np.uint8).copy())
                for name, data in self.parser_files.items()
            },
            "training": self.training,
            "resume": self.resume,
        }
        with replacing(path, sole_writer=True) as file:
            torch.save(content, file)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        """Read a checkpoint onto the CPU, in float32 and ready for inference."""
        content = _read(path)
        check_version(content, FORMAT, VERSION, path)
        try:
            network = Sba(NetworkConfig(**content["config"])).eval()
            weights = content["weights"]
            shared = {"decoder.embedding.weight": weights["encoder.embedding.weight"]}
            if content["version"] == 1:  # It had no budgets, which is the same as zeros.
                weights["encoder.budgets.weight"] = network.state_dict()["encoder.budgets.weight"]
            network.load_state_dict(weights | shared)
            files = {name: data.numpy().tobytes() for name, data in content["parser"].items()}
            vocabulary = Vocabulary(**content["vocabulary"])
            loaded = cls(network, vocabulary, files, content["training"], content.get("resume"))
        except (AttributeError, KeyError, RuntimeError, TypeError) as error:
            raise ModelError(f"{path} is damaged: {first_line(error)}") from None
        if not all(map(stays_inside, files)):
            raise ModelError(f"{path} is damaged: a parser file lies outside its folder")
        if not all(weight.isfinite().all() for weight in network.parameters()):
            raise ModelError(f"{path} is damaged: its weights are not all finite")
        return loaded

    @classmethod
    def of_bundle(cls, bundle: Bundle) -> "Checkpoint":
        """The model that a bundle was exported from."""
        content = (bundle.path / WEIGHTS).read_bytes()
        try:
            network = Sba(NetworkConfig(**bundle.manifest["config"])).eval()
            for name, parameter in network.named_parameters():
                place = bundle.manifest["weights"][name]
                values = np.frombuffer(content, place["dtype"], parameter.numel(), place["offset"])
                parameter.data = torch.tensor(values, dtype=torch.float32).view_as(parameter)
            training = bundle.manifest["training"]
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(f"{bundle.path} has a damaged manifest: {first_line(error)}") from None
        return cls(network, bundle.vocabulary(), read_folder(bundle.path / PARSER_FOLDER), training)


def _read(path: Path) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() is not None:  # torch.load ignores the checksums.
                raise zipfile.BadZipFile
        return torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror or error}") from None
    except Exception:  # zipfile and torch raise many kinds for a foreign or cut-off file.
        raise ModelError(f"{path} is damaged, cut short or not an sba-train checkpoint") from None
