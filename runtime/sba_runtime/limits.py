"""The limits that docs/usage.md states."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice

from .errors import OptionError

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
    if not isinstance(count, int) or not 1 <= count <= most:
        bounds = "of at least 1" if most == math.inf else f"from 1 to {most}"
        raise OptionError(f"{name} must be a whole number {bounds}")


def check_device(device: object) -> None:
    """Refuse what names no device."""
    if device not in ("auto", "cpu", "cuda"):
        raise OptionError(f"device must be auto, cpu or cuda, not {device!r}")
