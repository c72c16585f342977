"""The three graphs, driven through IOBinding so that their tensors stay on the device."""

import threading
from itertools import chain, cycle
from pathlib import Path

from .bindings import Bound, Values
from .bundle import ENCODER, STEP, STRUCTURE
from .devices import check_not_forked, open_session
from .features import PASSED_ON, Array, Arrays
from .options import Options
from .ort import InferenceSession, OrtValue
from .search import FOR_ALL, HOST_INPUTS, RESULT, STATE, beam_rows, offsets, start_arrays

_KEPT_SHAPES = 48
_KEPT_BEAM = 10  # Wider beams have large buffers, and gain little from keeping them.
_FIRST_LOOK = 6  # Few searches end in fewer steps, and further ones change no result.
_LEAST_TO_NARROW = 4
_NARROW_AT = 0.75  # The share of a batch's sentences that are left.


class OnnxEngine:
    """One loop for every device; only the sessions' provider and the buffers' home differ."""

    def __init__(self, folder: Path, device: str) -> None:
        self.device = device
        self.encoder, self.structure, self.step = (
            open_session(folder / graph, device) for graph in (ENCODER, STRUCTURE, STEP)
        )
        self.provider: str = self.step.get_providers()[0]
        self._idle: dict[tuple[int, Options], _Search] = {}  # The longest unused come first.
        self._lock = threading.Lock()

    def encode(self, batch: Arrays, options: Options) -> "_Search":
        """Run both encoders."""
        if self.device != "cpu":
            check_not_forked()
        sentences, length = batch["word_ids"].shape
        with self._lock:
            search = self._idle.pop((length, options), None) if sentences == 1 else None
        if search is None:
            return _Search(self, batch, options)
        search.encode(batch)
        return search

    def search(self, memory: "_Search", tables: Arrays, options: Options) -> Arrays:
        """Step until no hypothesis is left; return the `RESULT`.

        Binding takes as long as three steps, so one sentence's buffers are kept for the next of
        its length. What they hold is never used again.
        """
        result = memory.decode(tables, options)
        sentences, length = memory.shape
        if sentences == 1 and options.beam_size <= _KEPT_BEAM:
            with self._lock:
                self._idle[length, options] = memory
                if len(self._idle) > _KEPT_SHAPES:
                    del self._idle[next(iter(self._idle))]
        return result


class _Search:
    """All three graphs, bound to each other's buffers for one shape of batch."""

    def __init__(self, engine: OnnxEngine, batch: Arrays, options: Options) -> None:
        self.shape = batch["word_ids"].shape
        self._step, self._device = engine.step, engine.device
        rows = {"beam_rows": beam_rows(len(batch["lengths"]), options.beam_size)}
        self._encoder = Bound(engine.encoder, self._device, _upload(rows, self._device))
        self._encoder.feed(batch)
        self._encoder.run()
        self._inputs = self._encoder.outputs()
        passed_on = {name: self._inputs.pop(name) for name in PASSED_ON}
        self._structure = Bound(engine.structure, self._device, passed_on)
        self._structure.feed(batch)
        self._structure.run()
        self._inputs |= self._structure.outputs()
        self._loop: _Loop | None = None

    def encode(self, batch: Arrays) -> None:
        for graph in (self._encoder, self._structure):
            graph.feed(batch)
            graph.run()

    def decode(self, tables: Arrays, options: Options) -> Arrays:
        if self._loop:
            for name, table in tables.items():
                self._inputs[name].update_inplace(table)
        else:
            own = {name: table.copy() for name, table in tables.items()}
            self._inputs |= _upload(own | start_arrays(tables, options), self._device)
            self._loop = _Loop(self._step, self._device, self._inputs)
        return self._loop.run(options.steps)


class _Loop:
    """The step, over two sets of state buffers that it reads and writes in turn."""

    def __init__(self, session: InferenceSession, device: str, inputs: Values) -> None:
        self._session = session
        self._inputs = inputs
        sentences = inputs["offsets"].shape()[0]
        once = sentences > 1
        # A CPU pays for every row, a GPU for every copy.
        narrows = device == "cpu" and sentences >= _LEAST_TO_NARROW
        self._fewest = int(_NARROW_AT * sentences) if narrows else 0

        def allocate(like: OrtValue) -> OrtValue:
            return OrtValue.ortvalue_from_shape_and_type(like.shape(), like.element_type(), device)

        def turn(old: Values, new: Values) -> tuple[Bound, Values]:
            outputs = {f"next_{name}": value for name, value in new.items()}
            return Bound(session, device, inputs | old, outputs), new

        odd = {name: allocate(inputs[name]) for name in STATE}
        # One sentence's loop may run again, so its first state must stay. A batch's need not.
        even = {name: inputs[name] if once else allocate(inputs[name]) for name in STATE}
        self._later = [turn(odd, even), turn(even, odd)]
        self._first = self._later[1] if once else turn({}, odd)

    def run(self, steps: int) -> Arrays:
        """Search from the state in the inputs."""
        state, live, steps = self._advance(steps, _FIRST_LOOK)
        result = {name: state[name].numpy().copy() for name in RESULT}
        loop, rows = self, live
        while len(live) and steps:
            loop = loop._narrowed(state, live)
            state, live, steps = loop._advance(steps, first_look=1)
            for name in RESULT:
                result[name][rows] = state[name].numpy()
            rows = rows[live]
        return result

    def _advance(self, steps: int, first_look: int) -> tuple[Values, Array, int]:
        """Step until few sentences are live; return the state, their rows and the steps left."""
        turns = chain([self._first], cycle(self._later))
        for taken, (step, state) in enumerate(turns, 1):
            step.run()
            if taken < min(first_look, steps):
                continue
            (live,) = state["probabilities"].numpy()[:, 0, 0].nonzero()
            if len(live) <= self._fewest or taken == steps:
                break
        return state, live, steps - taken

    def _narrowed(self, state: Values, live: Array) -> "_Loop":
        """A loop for the sentences that are not done."""
        inputs = self._inputs | state
        arrays = {name: inputs[name].numpy()[live] for name in inputs.keys() - FOR_ALL}
        arrays["offsets"] = offsets(arrays["quotas"])
        return _Loop(self._session, "cpu", inputs | _upload(arrays, "cpu"))


def _upload(arrays: Arrays, device: str) -> Values:
    return {
        name: OrtValue.ortvalue_from_numpy(array, "cpu" if name in HOST_INPUTS else device)
        for name, array in arrays.items()
    }
