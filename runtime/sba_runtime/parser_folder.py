"""See that a spaCy pipeline from elsewhere is only data, before spaCy loads it.

Its configuration can name any function that is registered with spaCy, and some of those read other
files or unpickle. A dependency parser needs few.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from spacy.util import load_config

from .errors import ModelError

_NAME = r"\w[\w-]*"  # It becomes part of a path, or of a module's name.
_OWN = r"spacy(-legacy)?\.(?!Torch)[\w.]+"
_ALLOWED = {
    "factory": "parser|beam_parser|tok2vec",
    "lang": _NAME,
    "pipeline": _NAME,
    **dict.fromkeys(["@architectures", "@scorers", "@tokenizers", "@vectors"], _OWN),
}
_PICKLES = (".pkl", ".pickle")  # The Chinese segmenter falls back on one.


def check_is_data(folder: Path) -> None:
    """Refuse a pipeline that would load a pickle, another folder or a function not spaCy's own."""
    for path in folder.rglob("*"):
        if path.suffix.lower() in _PICKLES:
            raise ModelError(f"the parser is refused: {path.name!r} is a pickle")
    config = load_config(folder / "config.cfg", interpolate=True)
    for key, value in _settings([config["nlp"], config["components"]]):
        if key in _ALLOWED:
            is_safe = re.fullmatch(_ALLOWED[key], str(value)) is not None
        else:
            is_safe = not key.startswith("@") and key != "source"
        if not is_safe:
            raise ModelError(
                f"the parser is refused: {key!r} is {value!r} in its config.cfg, but a model "
                "may hold only spaCy's own tokenizer, tok2vec and parser"
            )


def _settings(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _settings(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _settings(inner, key)
    else:
        yield key, value
