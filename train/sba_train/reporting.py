"""What a run tells its user."""

import os
import sys

from tqdm import tqdm


def say(message: str) -> None:
    """A line on standard error, from the first of `torchrun`'s processes alone."""
    if os.environ.get("RANK", "0") == "0":
        tqdm.write(message, sys.stderr)
