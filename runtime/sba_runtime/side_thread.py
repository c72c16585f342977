"""A thread that does jobs in order.

`ThreadPoolExecutor` takes none once the main thread has returned, though a service may run on.
"""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

Result = TypeVar("Result")
_Job = tuple[Future[Any], Callable[[], Any]]


class SideThread:
    """It starts with its first job. It ends after its last when stopped, dropped or at exit."""

    def __init__(self, name: str) -> None:
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._thread = threading.Thread(target=_serve, args=(self._jobs,), name=name, daemon=True)
        self._lock = threading.RLock()
        self.stop = weakref.finalize(self, _stop, self._jobs, self._thread)

    def submit(self, work: Callable[[], Result]) -> Future[Result]:
        """Queue a job."""
        with self._lock:
            if self._thread.ident is None:
                self._thread.start()
        future: Future[Result] = Future()
        self._jobs.put((future, work))
        return future


def _serve(jobs: SimpleQueue[_Job | None]) -> None:
    while job := jobs.get():
        _do(*job)
        del job  # Or it would keep its owner alive.


def _do(future: Future[Any], work: Callable[[], Any]) -> None:
    try:
        future.set_result(work())
    except BaseException as error:
        future.set_exception(error)


def _stop(jobs: SimpleQueue[_Job | None], thread: threading.Thread) -> None:
    jobs.put(None)
    if thread.is_alive() and thread is not threading.current_thread():
        thread.join()
