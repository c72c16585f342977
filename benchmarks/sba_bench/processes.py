"""Watch a whole process from outside: its time and its memory."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

from sba_runtime.errors import SbaError

_POLL_SECONDS = 0.05
_POLLS_PER_CENSUS = 20  # Finding a process's children and their private pages is slow.


@dataclass
class Watched:
    """What a process did."""

    first_line_s: float = 0
    seconds: float = 0
    peak_mb: float = 0
    """The resident memory of its largest process."""
    peak_with_workers_mb: float = 0
    """With the pages of its children that it does not share."""
    output: Sequence[bytes] = ()


def python(code: str, *arguments: object) -> list[str]:
    """A command for this environment's interpreter."""
    return [sys.executable, "-P", "-c", code, *map(str, arguments)]


def sba_run(*arguments: object) -> list[str]:
    """What the `sba-run` script runs."""
    return python("from sba_runtime.cli import main; main()", *arguments)


def watch(command: Sequence[str]) -> Watched:
    """Run a command to its end."""
    result = Watched()
    done = threading.Event()
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        with psutil.Popen(command, stdout=subprocess.PIPE, stderr=errors) as process:
            poller = threading.Thread(target=_poll, args=(process, result, done), daemon=True)
            poller.start()
            first = process.stdout.readline()
            result.first_line_s = time.perf_counter() - start
            result.output = (first + process.stdout.read()).splitlines()
            failed = process.wait()
            result.seconds = time.perf_counter() - start
        done.set()
        poller.join()
        if failed:
            errors.seek(0)
            *_, reason = f"exit code {failed}", *errors.read().decode(errors="replace").splitlines()
            raise SbaError(f"a timed process failed: {reason}")
    return result


def _poll(process: psutil.Process, into: Watched, done: threading.Event) -> None:
    polls = workers = largest = 0
    while not done.wait(_POLL_SECONDS):
        polls += 1
        with suppress(psutil.Error):  # It may end at any moment.
            own = process.memory_info().rss
            if polls % _POLLS_PER_CENSUS == 0:
                children = [child.memory_full_info() for child in process.children()]
                workers = sum(child.uss for child in children)
                largest = max((child.rss for child in children), default=0)
            into.peak_mb = max(into.peak_mb, own / 1e6, largest / 1e6)
            into.peak_with_workers_mb = max(into.peak_with_workers_mb, (own + workers) / 1e6)
