"""`sba-run --info`: what is installed, what runs where, and how to repair CUDA."""

import platform
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from .bundle import BUILT_IN, PARSER_GRAPH, Bundle
from .errors import DeviceError

_PACKAGES = ("sba-summarizer", "spacy", "numpy", "onnxruntime", "onnxruntime-gpu")


def report(model: Path, device: str) -> Iterator[tuple[str, str]]:
    """Each fact as it is found, so that an error follows all that could be said before it."""
    yield "python", f"{platform.python_version()} on {platform.platform(terse=True)}"
    versions = {name: found for name in _PACKAGES if (found := _version(name))}
    yield from versions.items()
    yield from _describe(Bundle.open(model))

    from .opening import open_pipeline
    from .ort import REINSTALL

    if {"onnxruntime", "onnxruntime-gpu"} <= versions.keys():
        yield "warning", f"two builds of ONNX Runtime are installed; {REINSTALL}"
    try:
        opened = open_pipeline(model, "cuda" if device in ("auto", "cpu") else device, threads=1)
        yield "cuda", "works"
    except DeviceError as error:
        if device not in ("auto", "cpu"):
            raise
        opened = None
        yield "cuda", str(error)
    if not opened or device == "cpu":
        opened = open_pipeline(model, "cpu", threads=1)
    pipeline, place = opened
    yield "language", pipeline.parser.language.code
    yield "device", place
    yield "provider", pipeline.engine.provider


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _describe(bundle: Bundle) -> Iterator[tuple[str, str]]:
    manifest = bundle.manifest
    config: dict[str, Any] = manifest["config"] if isinstance(manifest.get("config"), dict) else {}
    size = sum((bundle.path / name).stat().st_size for name in manifest["files"])
    yield "model", f"built-in, at {bundle.path}" if bundle.path == BUILT_IN else str(bundle.path)
    yield "format", f"{manifest['version']}, {size / 1e6:.1f} MB, every file matches its hash"
    yield "checkpoint", f"SHA-256 {manifest.get('checkpoint_sha256')}"
    sizes = (f"{name} {config.get(name)}" for name in ("embedding", "encoder", "decoder"))
    yield "network", ", ".join([str(config.get("variant", "sba")), *sizes])
    yield "words", f"reads {config.get('input_words')}, writes {config.get('output_words')}"
    yield "parser", "fast path" if PARSER_GRAPH in manifest["files"] else "stock spaCy"
