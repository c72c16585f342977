"""A run's options as TOML. The keys are the flags' names, and flags override them."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import tomli_w
import typer

from sba_runtime.errors import OptionError
from sba_runtime.reading import read_lines

from .settings import PAPER, Settings

Values = dict[str, Any]

_ONLY_FLAGS = frozenset({"config", "resume", "force"})
_PATHS = frozenset({"pairs", "targets", "dev", "dev_targets", "related", "out", "cache"})
MODELS = frozenset({"parser", "vectors", "init", "teacher"})
"""Each takes a name or a path."""
_DISPLACES = {
    "epochs": ["max_steps"],
    "pairs": ["targets"],
    "dev": ["dev_targets"],
}
"""Giving one of these drops what a lower layer says of the others."""


def from_flags(context: typer.Context) -> Values:
    """The options that the command line has."""
    given = {
        name: value
        for name, value in context.params.items()
        if (source := context.get_parameter_source(name)) and source.name != "DEFAULT"
    }
    return {name: _located(name, value, Path()) for name, value in given.items() if value != ()}


def from_file(path: Path, context: typer.Context) -> Values:
    """The options in a file, checked as flags are. Its paths start at its own folder."""
    try:
        content = tomllib.loads("\n".join(read_lines(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise OptionError(f"{path} is not TOML: {error}") from None
    known = {each.name or "": each for each in context.command.params}
    known = {name: option for name, option in known.items() if name not in _ONLY_FLAGS}
    values = {}
    for key, value in content.items():
        if (option := known.get(name := key.replace("-", "_"))) is None:
            hint = "".join(f"; is it {near!r}?" for near in get_close_matches(name, known, 1))
            raise OptionError(f"{path}: there is no setting {key!r}{hint}")
        several = option.multiple or option.nargs != 1
        items = value if several and isinstance(value, list) else [value]
        if not all(isinstance(item, str | int | float) for item in items):
            raise OptionError(f"{path}: {key} takes a single value{' or a list' * several}")
        try:
            texts = list(map(str, items))  # As text, 1.5 is not taken for a whole number.
            checked = option.process_value(context, texts if several else texts[0])
        except typer.BadParameter as error:
            raise OptionError(f"{path}: {key}: {error.message}") from None
        values[name] = _located(name, checked, path.parent)
    return values


def layered(*layers: Values) -> Values:
    """Later layers override earlier ones."""
    values: Values = {}
    for layer in layers:
        displaced = {other for name in layer for other in _DISPLACES.get(name, ())}
        if "preset" in values and any(
            layer.get(name, values.get(name)) != values.get(name) for name in ("preset", "init")
        ):
            # A saved file spells out its preset's own values, which nobody chose.
            usual = Settings.of({"preset": values["preset"]})
            displaced |= {name for name in PAPER if values.get(name) == getattr(usual, name)}
        values = {name: value for name, value in values.items() if name not in displaced} | layer
    return values


def as_toml(values: Mapping[str, Any]) -> str:
    """A file that starts the same run from any folder."""

    def plain(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        return str(value.absolute()) if isinstance(value, Path) else value

    kept = {name: value for name, value in values.items() if name not in {*_ONLY_FLAGS, "out"}}
    return tomli_w.dumps(
        {name: plain(value) for name, value in kept.items() if value not in (None, ())}
    )


def _located(name: str, value: Any, folder: Path) -> Any:
    if isinstance(value, list | tuple):
        return tuple(_located(name, item, folder) for item in value)
    if name in _PATHS:
        return folder / Path(value).expanduser()
    if name in MODELS and (path := folder / Path(value).expanduser()).exists():
        return str(path.absolute())
    return value
