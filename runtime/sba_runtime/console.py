"""What the commands share: one-line errors, exit codes and UTF-8 output."""

import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from .errors import OptionError, SbaError
from .host import NO_TELEMETRY
from .limits import check_device


def _device(name: str) -> str:
    try:
        check_device(name)
    except OptionError as error:
        raise typer.BadParameter(str(error)) from None
    return name


DeviceOption = Annotated[
    str,
    typer.Option(
        parser=_device, metavar="auto|cpu|cuda[:N]", help="auto uses a GPU if there is one."
    ),
]
EncodingOption = Annotated[str, typer.Option(help="Of files without a byte-order mark.")]
ModelOption = Annotated[
    Path | None, typer.Option(help="A folder that sba-export wrote. [default: the built-in model]")
]


def new_app(**options: Any) -> typer.Typer:
    """A command line with this project's settings."""
    return typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, **options
    )


def hide_torch() -> None:
    """spaCy imports torch wherever it is installed, which doubles start-up and memory."""
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]


def launch(command: str, module: str, extra: str | None = None) -> None:
    """Run `module.app`, and turn the errors that a user can act on into one line each."""
    os.environ.setdefault(NO_TELEMETRY, "1")  # For the libraries that import it themselves.
    if sys.stdout is None:
        sys.exit(f"{command}: error: standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        import_module(module).app(prog_name=command)
    except ModuleNotFoundError as error:
        if extra is None:
            raise
        sys.exit(
            f"{command}: error: {error.name} is missing; it comes with the '{extra}' extra: "
            f'in the project\'s folder, run pip install ".[{extra}]"'
        )
    except SbaError as error:
        sys.exit(f"{command}: error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"{command}: error: {place}{error.strerror or error}")
