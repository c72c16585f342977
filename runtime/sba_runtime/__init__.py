"""Turn a news sentence into a headline."""

from .errors import (
    BusyError,
    ClosedError,
    DeviceError,
    InputError,
    ModelError,
    OptionError,
    SbaError,
)
from .headline import Headline, Hypothesis, Token
from .summarizer import Summarizer

__all__ = [
    "BusyError",
    "ClosedError",
    "DeviceError",
    "Headline",
    "Hypothesis",
    "InputError",
    "ModelError",
    "OptionError",
    "SbaError",
    "Summarizer",
    "Token",
]
