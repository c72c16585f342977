"""Share the lines of a large input among processes. Threads would wait on each other's Python."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, Generic, Self, TypeVar

from .errors import SbaError
from .pipeline import Item, shares

Answer = TypeVar("Answer")

_START_METHOD = "fork" if sys.platform == "linux" else "spawn"  # A fork shares the loaded model.
_LINES_WORTH_A_START = {"fork": 128, "spawn": 4096}
_MOST = 32  # One read of the input seldom has lines for more.

_job: Callable[[list[Any]], list[Any]]


def usable_cores() -> int:
    """How many cores this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers(Generic[Item, Answer]):
    """This process, and others that start once the input has proved large.

    The job answers a list of lines. Where processes are not forked, it must pickle.
    """

    def __init__(
        self, job: Callable[[list[Item]], list[Answer]], count: int, *, may_fork: bool = True
    ) -> None:
        self._job = job
        self._method = _START_METHOD if may_fork else "spawn"
        self._count = min(count, _MOST)
        self._lines = 0
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def run(self, lines: list[Item]) -> list[Answer]:
        """The job's answers, in order."""
        self._lines += len(lines)
        if self._count > 1 and not self._pool and self._lines >= _LINES_WORTH_A_START[self._method]:
            self._start()
        if not self._pool:
            return self._job(lines)
        own, *others = shares(lines, self._count)
        try:
            futures = [self._pool.submit(_work, share) for share in others]
            answers = self._job(own)
            for future in futures:
                answers += future.result()
        except BrokenExecutor:
            raise SbaError(
                "a worker process died; if memory ran out, try fewer --threads"
            ) from None
        return answers

    def _start(self) -> None:
        """Start the other processes or, where the system will not have them, go on alone."""
        gc.freeze()  # A collection would write to every shared page, and so copy it.
        context = multiprocessing.get_context(self._method)
        try:
            pool = ProcessPoolExecutor(self._count - 1, context, _begin, (self._job,))
            pool.submit(_work, [])  # This forks them all.
        except (OSError, RuntimeError):
            for child in multiprocessing.active_children():
                child.kill()
                child.join()
            self._count = 1
        else:
            self._pool = pool


def _begin(job: Callable[[list[Any]], list[Any]]) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # A fork inherits the parent's handler.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A pool's workers would outlive a killed parent, and hold its output pipe open."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(lines: list[Any]) -> list[Any]:
    return _job(lines)
