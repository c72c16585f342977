"""A spaCy pipeline as plain bytes, so that a checkpoint carries the parser it was trained with."""

import hashlib
import tempfile
from collections.abc import Mapping
from pathlib import Path

from sba_runtime.bundle import BUILT_IN, PARSER_FOLDER, PARSER_GRAPH
from sba_runtime.parsing import Parser

Files = Mapping[str, bytes]


def pack(name: str | None) -> Files:
    """The parts of a pipeline that parsing needs, with its licences. None is the built-in one."""
    if name is None:
        return read_folder(BUILT_IN / PARSER_FOLDER)
    nlp = Parser.load(name, trusted=True).nlp
    for part, component in nlp.components:
        if part != "parser" and "parser" not in getattr(component, "listening_components", ()):
            nlp.remove_pipe(part)
    with tempfile.TemporaryDirectory() as scratch:
        nlp.to_disk(scratch)
        files = read_folder(Path(scratch))
    licences = sorted(nlp.path.glob("LICENSE*")) if nlp.path else []
    return files | {path.name: path.read_bytes() for path in licences}


def read_folder(folder: Path) -> dict[str, bytes]:
    """A pipeline as it lies on disk."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def digest(files: Files) -> str:
    """Stands for a pipeline's content."""
    total = hashlib.sha256()
    for name in sorted(files):
        total.update(name.encode() + hashlib.sha256(files[name]).digest())
    return total.hexdigest()


def unpack(files: Files, folder: Path) -> None:
    """Write the pipeline out."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def open_parser(files: Files) -> Parser:
    """Load the pipeline. The built-in one has a graph at hand, which parses thrice as fast."""
    with tempfile.TemporaryDirectory() as scratch:
        unpack(files, Path(scratch))
        parser = Parser.load(Path(scratch))
    if files == pack(None):
        parser.use_graph(BUILT_IN / PARSER_GRAPH)
    return parser
