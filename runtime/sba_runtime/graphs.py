"""A bundle's three graphs on one device, and what a search through them is to do there."""

from collections.abc import Iterator
from itertools import count, repeat
from pathlib import Path

from .bundle import SEARCH_GRAPHS, STEP, graph_name
from .devices import NOT_CAPTURED, open_session


class Graphs:
    """With `replays`, they are driven as a GPU needs, whatever the device."""

    def __init__(self, folder: Path, device: str, compute_type: str, *, replays: bool) -> None:
        self.device = device
        self.encoder, self.structure, self.step = (
            open_session(folder / graph_name(name, compute_type), device, captures=name == STEP)
            for name in SEARCH_GRAPHS
        )
        self.provider: str = self.step.get_providers()[0]
        self.replays = replays
        self._ids = count(1)

    def graph_ids(self, *, kept: bool) -> Iterator[int | None]:
        """One for each binding of the step. A captured graph lasts as long as its session."""
        return repeat(None) if not self.replays else self._ids if kept else repeat(NOT_CAPTURED)
