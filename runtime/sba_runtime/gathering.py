"""Gather calls that wait at the same time into batches."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import islice

from .errors import BusyError, ClosedError
from .forks import ForkSafe
from .headline import Headline
from .options import Options
from .side_thread import SideThread

Run = Callable[[Sequence[str], Options], list[Headline]]
_Calls = dict[Future[Headline], str]


class Gatherer(ForkSafe):
    """A thread that runs whatever has come while it was busy. It never waits for more."""

    def __init__(self, run: Run, batch_size: int, max_waiting: int) -> None:
        self._run = run
        self._batch_size = batch_size
        self._max_waiting = max_waiting
        self._closed = False
        super().__init__()

    def start_afresh(self) -> None:
        self._waiting: dict[Future[Headline], tuple[str, Options]] = {}  # The oldest come first.
        self._lock = threading.RLock()  # Collecting a dropped task can cancel its call.
        self._thread = SideThread("sba-summarizer")
        self._is_working = False

    def submit(self, text: str, options: Options) -> Future[Headline]:
        """Queue a text. Cancelling the future frees its place at once."""
        future: Future[Headline] = Future()
        future.add_done_callback(self._forget)
        with self._lock:
            if self._closed:
                raise ClosedError
            if len(self._waiting) >= self._max_waiting:
                raise BusyError(
                    f"the queue is full, with {self._max_waiting} calls waiting; "
                    "try again later, or raise max_waiting"
                )
            if not self._is_working:
                self._thread.submit(self._work)
                self._is_working = True
            self._waiting[future] = text, options
        return future

    def close(self) -> None:
        """Take no more calls, and answer those that were taken."""
        with self._lock:
            self._closed = True
        self._thread.stop()

    def _forget(self, future: Future[Headline]) -> None:
        if future.cancelled():
            with self._lock:
                self._waiting.pop(future, None)

    def _work(self) -> None:
        while batch := self._take():
            calls, options = batch
            wanted = filter(Future.set_running_or_notify_cancel, calls)
            self._answer({future: calls[future] for future in wanted}, options)

    def _take(self) -> tuple[_Calls, Options] | None:
        """The oldest call, and the next ones that have its options."""
        with self._lock:
            waiting = list(self._waiting.items())
            if not waiting:
                self._is_working = False
                return None
            _, (_, options) = waiting[0]
            alike = ((future, text) for future, (text, own) in waiting if own == options)
            calls = dict(islice(alike, self._batch_size))
            for future in calls:
                self._waiting.pop(future, None)
            return calls, options

    def _answer(self, calls: _Calls, options: Options) -> None:
        try:
            headlines = self._run(list(calls.values()), options)
        except Exception as error:  # Whatever it is, only the call that causes it may fail.
            for future, text in calls.items():
                if len(calls) == 1:
                    future.set_exception(error)
                else:
                    self._answer({future: text}, options)
        else:
            for future, headline in zip(calls, headlines, strict=True):
                future.set_result(headline)
