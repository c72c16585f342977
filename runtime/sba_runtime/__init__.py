"""Turn a news sentence into a headline."""

from .errors import DeviceError, InputError, ModelError, OptionError, SbaError
from .headline import Headline, Token
from .summarizer import Summarizer

__all__ = [
    "DeviceError",
    "Headline",
    "InputError",
    "ModelError",
    "OptionError",
    "SbaError",
    "Summarizer",
    "Token",
]
