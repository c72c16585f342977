"""The plain way to drive the same graphs: `session.run`, with every tensor by way of the host."""

from pathlib import Path

from sba_runtime.buckets import BucketEngine
from sba_runtime.bundle import SEARCH_GRAPHS
from sba_runtime.devices import open_session, run_named
from sba_runtime.features import Arrays
from sba_runtime.options import Options
from sba_runtime.search import RESULT, STATE, beam_rows, start_arrays


class PlainEngine:
    """No bound buffers, no buckets and no capture."""

    capacity = staticmethod(BucketEngine.capacity)

    def __init__(self, folder: Path, device: str) -> None:
        *self._encoders, self._step = (
            open_session(folder / name, device) for name in SEARCH_GRAPHS
        )
        self.provider: str = self._step.get_providers()[0]

    def encode(self, batch: Arrays, options: Options) -> Arrays:
        """Run both encoders."""
        values = batch | {"beam_rows": beam_rows(len(batch["lengths"]), options.beam_size)}
        for session in self._encoders:
            values |= run_named(session, values)
        return values

    def search(self, memory: Arrays, tables: Arrays, options: Options) -> Arrays:
        """Step until no hypothesis is left."""
        values = memory | tables | start_arrays(tables, options)
        for _ in range(options.steps):
            outputs = run_named(self._step, values)
            values |= {name: outputs[f"next_{name}"] for name in STATE}
            if not values["probabilities"].any():
                break
        return {name: values[name] for name in RESULT}
