"""Turn a news sentence into a headline."""

from .errors import DeviceError, InputError, ModelError, OptionError, SbaError
from .headline import Headline, Hypothesis, Token
from .summarizer import Summarizer

__all__ = [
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
