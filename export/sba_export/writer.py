"""Build a bundle beside its destination, check it, and only then move it into place."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sba_runtime import bundle
from sba_runtime.errors import ModelError, OptionError
from sba_runtime.parsing import Parser
from sba_train import pipeline_files
from sba_train.checkpoint import Checkpoint

from .graphs import export_graphs
from .halving import halved
from .parity import TOLERANCE, Parity, compare
from .parser_graph import can_export, token_graph
from .weights import save_graphs


def export(source: Path, out: Path, *, force: bool, report: Callable[[Parity], None]) -> None:
    """Write the bundle `out` from the checkpoint `source`, or leave `out` as it was."""
    checkpoint = Checkpoint.load(source)
    _check_destination(out, force)
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
        folder = Path(scratch, "new")
        pipeline_files.unpack(checkpoint.parser_files, folder / bundle.PARSER_FOLDER)
        nlp = Parser.load(folder / bundle.PARSER_FOLDER).nlp
        graphs = export_graphs(checkpoint.network, checkpoint.vocabulary)
        for name in bundle.SEARCH_GRAPHS:
            half = halved(graphs[name], {"next_hidden"} if name == bundle.STEP else None)
            graphs[bundle.graph_name(name, "float16")] = half
        if can_export(nlp):
            graphs[bundle.PARSER_GRAPH] = token_graph(nlp)
        weights = save_graphs(graphs, checkpoint.network, folder)
        parity = compare(checkpoint.network, checkpoint.vocabulary, nlp, folder)
        report(parity)
        if not parity.agrees:
            raise ModelError(
                f"the graphs differ from PyTorch by more than {TOLERANCE:g}; nothing was written"
            )
        details = {
            "checkpoint_sha256": bundle.file_hash(source),
            "parity": {"tolerance": TOLERANCE, **asdict(parity)},
            "weights": weights,
        }
        _describe(folder, checkpoint, details)
        _swap_in(folder, out, Path(scratch, "old"))


def _check_destination(out: Path, force: bool) -> None:
    """`force` replaces a bundle, and never a folder that holds anything else."""
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    ours = {*bundle.GRAPHS, bundle.WEIGHTS, bundle.VOCABULARY, bundle.MANIFEST}
    optional = {bundle.PARSER_FOLDER, bundle.PARSER_GRAPH, ".DS_Store"}
    optional |= {bundle.graph_name(name, "float16") for name in bundle.SEARCH_GRAPHS}
    names = {path.name for path in out.iterdir()} if out.is_dir() else set()
    if len(names.intersection(bundle.GRAPHS)) < 2 or names - ours - optional:  # One may be lost.
        raise OptionError(f"{out} exists and is not just a bundle; choose another --out")
    if not force:
        raise OptionError(f"{out} already exists; pass --force to replace it")


def _describe(folder: Path, checkpoint: Checkpoint, details: dict[str, Any]) -> None:
    words = json.dumps(checkpoint.vocabulary.as_dict(), separators=(",", ":"))
    (folder / bundle.VOCABULARY).write_text(words + "\n")
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    manifest = {
        "format": bundle.FORMAT,
        "version": bundle.VERSION,
        "config": asdict(checkpoint.network.config),
        "training": checkpoint.training,
        **details,
        "files": {path.relative_to(folder).as_posix(): bundle.file_hash(path) for path in files},
    }
    (folder / bundle.MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")


def _swap_in(new: Path, out: Path, old: Path) -> None:
    try:
        if out.exists():
            out.rename(old)
        new.rename(out)
    finally:
        if old.exists() and not out.exists():
            old.rename(out)
