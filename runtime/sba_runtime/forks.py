"""Keep a loaded model usable in a forked process, which has none of its parent's threads."""

import os
import threading
from contextlib import AbstractContextManager, ExitStack, nullcontext
from weakref import WeakSet


class ForkSafe:
    """Something that threads share."""

    def __init__(self) -> None:
        self.start_afresh()
        with _lock:
            _alive.add(self)

    def start_afresh(self) -> None:
        """Make the locks and queues; in a child, this forgets the parent's."""
        raise NotImplementedError

    def at_rest(self) -> AbstractContextManager[object]:
        """Holds for as long as the fork takes."""
        return nullcontext()


_alive: WeakSet[ForkSafe] = WeakSet()
_lock = threading.Lock()
_held = ExitStack()


def _before() -> None:
    _lock.acquire()
    for each in _alive:
        _held.enter_context(each.at_rest())


def _after() -> None:
    _held.close()
    _lock.release()


def _in_child() -> None:
    for each in _alive:
        each.start_afresh()
    _after()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_after, after_in_child=_in_child)
