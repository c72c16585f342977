"""The three graphs, driven through IOBinding so that their tensors stay on the device."""

import threading
from pathlib import Path

from .bindings import Bound, upload
from .features import PASSED_ON, Arrays
from .graphs import Graphs
from .loop import Loop
from .options import Options
from .search import BY_OPTIONS, beam_rows, cpu_capacity, start_arrays

KEPT_BEAM = 10  # Wider beams have large buffers, and gain little from keeping them.
_KEPT_SHAPES = 48


class OnnxEngine:
    """For the CPU, where every batch has exactly the shape that it needs."""

    capacity = staticmethod(cpu_capacity)

    def __init__(self, folder: Path, compute_type: str = "float32") -> None:
        self.graphs = Graphs(folder, "cpu", compute_type, replays=False)
        self.provider = self.graphs.provider
        self._idle: dict[tuple[int, int], Search] = {}  # The longest unused come first.
        self._lock = threading.Lock()

    def encode(self, batch: Arrays, options: Options) -> "Search":
        """Run both encoders."""
        sentences, length = batch["word_ids"].shape
        kept = sentences == 1 and options.beam_size <= KEPT_BEAM
        with self._lock:
            search = self._idle.pop((length, options.beam_size), None) if kept else None
        if search is None:
            return Search(self.graphs, batch, options, kept=kept)
        search.encode(batch)
        return search

    def search(self, memory: "Search", tables: Arrays, options: Options) -> Arrays:
        """Step until no hypothesis is left; return the `RESULT`.

        Binding takes as long as three steps, so one sentence's buffers are kept for the next of
        its length. What they hold is never used again.
        """
        result = memory.decode(tables, options)
        if memory.kept:
            with self._lock:
                self._idle[memory.length, options.beam_size] = memory
                if len(self._idle) > _KEPT_SHAPES:
                    del self._idle[next(iter(self._idle))]
        return result


class Search:
    """All three graphs, bound to each other's buffers for one shape of batch and one beam.

    Making one encodes its first batch. Only one that is `kept` can take another.
    """

    def __init__(self, graphs: Graphs, batch: Arrays, options: Options, *, kept: bool) -> None:
        sentences, self.length = batch["word_ids"].shape
        self.kept = kept
        self._graphs = graphs
        self._options = options
        rows = {"beam_rows": beam_rows(sentences, options.beam_size)}
        self._encoder = Bound(graphs.encoder, graphs.device, upload(rows, graphs.device))
        self._encoder.feed(batch)
        self._encoder.run()
        self._inputs = self._encoder.outputs()
        passed_on = {name: self._inputs.pop(name) for name in PASSED_ON}
        self._structure = Bound(graphs.structure, graphs.device, passed_on)
        self._structure.feed(batch)
        self._structure.run()
        self._inputs |= self._structure.outputs()
        self._loop: Loop | None = None

    def encode(self, batch: Arrays) -> None:
        """Run both encoders on another batch."""
        for graph in (self._encoder, self._structure):
            graph.feed(batch)
            graph.run()

    def decode(self, tables: Arrays, options: Options) -> Arrays:
        """Search from what was encoded last."""
        if not self._loop:
            own = {name: table.copy() for name, table in tables.items()}
            self._inputs |= upload(own | start_arrays(tables, options), self._graphs.device)
            self._loop = Loop(self._graphs, self._inputs, kept=self.kept)
        else:
            if options != self._options:
                start = start_arrays(tables, options)
                tables = tables | {name: start[name] for name in BY_OPTIONS}
            for name, table in tables.items():
                self._inputs[name].update_inplace(table)
        self._options = options
        return self._loop.run(options.steps)
