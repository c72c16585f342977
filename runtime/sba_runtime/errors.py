"""The errors that a user can act on. Each has a message of one line."""


class SbaError(Exception):
    """Base of every error that this project raises on purpose."""


class InputError(SbaError):
    """A text or data file cannot be read, or is past a limit."""


class ModelError(SbaError):
    """A bundle, checkpoint or parser is missing, damaged or from a newer release."""


class DeviceError(SbaError):
    """The requested device cannot be used."""


class OptionError(SbaError, ValueError):
    """An option is outside its range."""


class BusyError(SbaError):
    """Too many calls are waiting. This one was not queued, and can be tried again."""


class ClosedError(SbaError):
    """The summarizer was used after `close()`."""

    def __str__(self) -> str:
        return "this Summarizer is closed"


def first_line(error: BaseException) -> str:
    """Shorten a library's error to something that fits in one of our messages."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
