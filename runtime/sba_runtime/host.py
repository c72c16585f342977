"""Import our libraries without letting them change the program that embeds us."""

import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"
"""Without it, importing ONNX Runtime stores a device id and starts to report to Microsoft."""

_importing = threading.RLock()


@contextmanager
def leaving_no_trace(library: str) -> Iterator[None]:
    """Undo what importing a library does to the warning filters: most of ours add some."""
    if library in sys.modules:
        yield
        return
    with _importing, warnings.catch_warnings():
        is_ours = NO_TELEMETRY not in os.environ
        os.environ.setdefault(NO_TELEMETRY, "1")
        try:
            yield
        finally:
            if is_ours:
                del os.environ[NO_TELEMETRY]
