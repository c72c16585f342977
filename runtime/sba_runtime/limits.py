"""The limits that docs/usage.md states."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from numbers import Integral
from typing import Literal, get_args

from .errors import OptionError

ComputeType = Literal["float32", "float16"]

MAX_TEXT = 1_000_000
"""In characters. A longer text is no story, but a file that was read the wrong way."""
MAX_ROW = 16_000_000
"""In characters: a line, or a row of several lines."""
MAX_BEAM_SIZE = 64
MAX_HYPOTHESES = 16
MAX_THREADS = 256
READ_AHEAD = 512
"""Texts that are sorted by length together."""


def refusal(text: str) -> str | None:
    """Why a text gets no headline, if it gets none."""
    return f"the text has over {MAX_TEXT:,} characters" if len(text) > MAX_TEXT else None


def read_ahead(texts: Iterable[str]) -> Iterator[list[str]]:
    """Any number of texts, in chunks of bounded memory."""
    waiting = iter(texts)
    while chunk := list(islice(waiting, READ_AHEAD)):
        yield chunk


def check_count(name: str, count: object, most: float = math.inf) -> None:
    """Refuse an option that is not a whole number in its range."""
    if not isinstance(count, Integral) or isinstance(count, bool) or not 1 <= int(count) <= most:
        bounds = "of at least 1" if most == math.inf else f"from 1 to {most}"
        raise OptionError(f"{name} must be a whole number {bounds}")


def check_device(device: object) -> None:
    """Refuse what names no device."""
    if not isinstance(device, str) or not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,3})?", device):
        raise OptionError(f"device must be auto, cpu, cuda or a card like cuda:1, not {device!r}")


def check_compute_type(compute_type: object) -> None:
    """Refuse one that no bundle has graphs for."""
    if compute_type not in get_args(ComputeType):
        raise OptionError(f"compute_type must be float32 or float16, not {compute_type!r}")
