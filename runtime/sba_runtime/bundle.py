"""The folder that `sba-export` writes: graphs, weights, vocabulary, parser and a manifest."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from .errors import ModelError, first_line
from .vocabulary import Vocabulary

FORMAT = "sba-bundle"
VERSION = 3

MANIFEST = "manifest.json"
VOCABULARY = "vocabulary.json"
WEIGHTS = "weights.bin"
PARSER_FOLDER = "parser"
PARSER_GRAPH = "parser_tokens.onnx"
"""Present only if the parser's architecture is one that export knows."""
GRAPHS = ("encoder.onnx", "structure.onnx", "decoder_step.onnx", "attention.onnx")
ENCODER, STRUCTURE, STEP, ATTENTION = GRAPHS
SEARCH_GRAPHS = (ENCODER, STRUCTURE, STEP)
BUILT_IN = (Path(__file__).parent / "built_in.sba" / MANIFEST).resolve().parent
"""Resolved, for installers that link each file to their cache."""
_LITTER = (".", "thumbs.db", "desktop.ini")  # What file managers leave, and nothing reads.


def graph_name(graph: str, compute_type: str) -> str:
    """The file of one of the `SEARCH_GRAPHS`."""
    return graph if compute_type == "float32" else graph.replace(".", f".{compute_type}.")


def check_version(content: Any, kind: str, newest: int, path: Path) -> None:
    """Refuse a file of another kind, or of a format that this release does not know."""
    if not isinstance(content, dict) or content.get("format") != kind:
        raise ModelError(f"{path} is not an {kind}")
    version = content.get("version")
    if not isinstance(version, int) or version < 1:
        raise ModelError(f"{path} is damaged: it has no format version")
    if version > newest:
        raise ModelError(
            f"{path} has format version {version}, newer than the {newest} that this release "
            "reads; upgrade sba-summarizer"
        )


def stays_inside(name: str) -> bool:
    """Whether a file name points below its folder, on every system."""
    path = PureWindowsPath(name)  # It takes both kinds of slash.
    return not path.anchor and ".." not in path.parts


def file_hash(path: Path) -> str:
    """A file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Bundle:
    """A bundle whose files match its manifest."""

    path: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, path: Path) -> "Bundle":
        """Check the format and every file's hash."""
        try:
            return cls._checked(path)
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot read the bundle {path}: {first_line(error)}") from None

    @classmethod
    def _checked(cls, path: Path) -> "Bundle":
        manifest = _read_manifest(path)
        check_version(manifest, FORMAT, VERSION, path)
        if manifest["version"] < VERSION:
            raise ModelError(
                f"{path} has format version {manifest['version']}, whose graphs this release "
                "cannot run; export its checkpoint again"
            )
        hashes = manifest.get("files")
        if not isinstance(hashes, dict) or not {*GRAPHS, WEIGHTS, VOCABULARY} <= hashes.keys():
            raise ModelError(f"{path} is damaged: {MANIFEST} does not list its files")
        for name, expected in hashes.items():
            if file_hash(_file_inside(path, name)) != expected:
                raise ModelError(f"{path} is damaged: {name} has changed; export it again")
        for file in path.rglob("*"):
            name = file.relative_to(path).as_posix()
            _check_inside(path, name)
            is_read = name.startswith(f"{PARSER_FOLDER}/") and not file.is_dir()
            if is_read and name not in hashes and not file.name.lower().startswith(_LITTER):
                raise ModelError(f"{path} is refused: {MANIFEST} does not list {name!r}")
        return cls(path, manifest)

    def vocabulary(self) -> Vocabulary:
        """Read the vocabulary."""
        try:
            return Vocabulary(**json.loads((self.path / VOCABULARY).read_bytes()))
        except (AttributeError, RecursionError, TypeError, ValueError):
            raise ModelError(f"{self.path} is damaged: {VOCABULARY} is no vocabulary") from None


def _check_inside(folder: Path, name: str) -> None:
    if not stays_inside(name) or not name.isprintable():
        raise ModelError(f"{folder} is refused: it names the file {name!r}, outside itself")
    if Path(os.path.realpath(folder / name)) != folder.resolve() / name:
        raise ModelError(
            f"{folder} is refused: {name} is a link; copy the bundle with "
            "its links resolved, as cp -rL does"
        )


def _file_inside(folder: Path, name: str) -> Path:
    _check_inside(folder, name)
    if not (folder / name).is_file():
        raise ModelError(f"{folder} is damaged or no bundle: {name} is missing")
    return folder / name


def _read_manifest(path: Path) -> Any:
    if path.is_file():
        raise ModelError(f"{path} is a file; a bundle is the folder that sba-export makes of one")
    if not path.exists():
        raise ModelError(f"there is no bundle at {path}")
    try:
        return json.loads(_file_inside(path, MANIFEST).read_bytes())
    except (ValueError, RecursionError):
        raise ModelError(f"{path} is damaged: {MANIFEST} is not JSON") from None
