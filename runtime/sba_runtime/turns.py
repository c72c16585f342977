"""Let a fixed number of threads work at once, in the order in which they came.

A semaphore would let a thread that has just left go first again, and starve the others.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from .forks import ForkSafe


class Turns(ForkSafe):
    """A line of tickets. The first `count` work, and each of the rest waits on its own lock."""

    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__()

    def start_afresh(self) -> None:
        self._line: list[threading.Lock] = []
        self._lock = threading.Lock()

    @contextmanager
    def at_rest(self) -> Iterator[None]:
        """Take every turn. A child would wait for ever on a lock that a working thread held."""
        with ExitStack() as stack:
            for _ in range(self.count):
                stack.enter_context(self.turn())
            yield

    @contextmanager
    def turn(self) -> Iterator[Callable[[], None]]:
        """Wait for a turn. Calling what this yields gives way to those who are waiting."""
        ticket = threading.Lock()
        ticket.acquire()

        def give_way() -> None:
            if len(self._line) > self.count:
                self._leave(ticket)
                self._join(ticket)

        try:
            self._join(ticket)
            yield give_way
        finally:
            self._leave(ticket)

    def _join(self, ticket: threading.Lock) -> None:
        with self._lock:
            self._line.append(ticket)
            must_wait = len(self._line) > self.count
        if must_wait:
            ticket.acquire()

    def _leave(self, ticket: threading.Lock) -> None:
        with self._lock:
            was_working = ticket in self._line[: self.count]
            if ticket in self._line:  # Ctrl-C can come at any point.
                self._line.remove(ticket)
            if was_working and len(self._line) >= self.count:
                self._line[self.count - 1].release()
