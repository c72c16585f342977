"""A spaCy pipeline as plain bytes, so that a checkpoint carries the parser it was trained with."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from sba_runtime.bundle import BUILT_IN, PARSER_FOLDER
from sba_runtime.parsing import Parser

Files = Mapping[str, bytes]


def pack(name: str | None) -> Files:
    """The parts of a pipeline that parsing needs, with its licences. None is the built-in one."""
    nlp = Parser.load(BUILT_IN / PARSER_FOLDER if name is None else name).nlp
    for part, component in nlp.components:
        if part != "parser" and "parser" not in getattr(component, "listening_components", ()):
            nlp.remove_pipe(part)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        nlp.to_disk(folder)
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    licences = sorted(nlp.path.glob("LICENSE*")) if nlp.path else []
    return files | {path.name: path.read_bytes() for path in licences}


def unpack(files: Files, folder: Path) -> None:
    """Write the pipeline out."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def open_parser(files: Files) -> Parser:
    """Load the pipeline."""
    with tempfile.TemporaryDirectory() as scratch:
        unpack(files, Path(scratch))
        return Parser.load(Path(scratch))
