"""The search loop, for every device: the step, over state buffers that it fills in turn."""

from itertools import chain, cycle

from .bindings import Bound, Values, allocate, upload
from .features import Array, Arrays
from .graphs import Graphs
from .search import FOR_ALL, RESULT, STATE, offsets

# The steps after which to see whether a search is done: from which one on, and how often. Few are
# done in under six, and further steps change no result. On a GPU, each look stalls the card.
_LOOKS = (6, 1)
_RARE_LOOKS = (10, 3)
_LEAST_TO_NARROW = 4
_NARROW_AT = 0.75  # The share of a batch's sentences that are left.


class Loop:
    """One that is `kept` can run again, so it never writes to the state that it starts from."""

    def __init__(self, graphs: Graphs, inputs: Values, *, kept: bool) -> None:
        self._graphs = graphs
        self._inputs = inputs
        sentences = inputs["offsets"].shape()[0]
        # A CPU pays for every row, a GPU for every copy.
        narrows = not graphs.replays and sentences >= _LEAST_TO_NARROW
        self._fewest = int(_NARROW_AT * sentences) if narrows else 0
        ids = graphs.graph_ids(kept=kept)

        def buffers() -> Values:
            return {name: allocate(inputs[name], graphs.device) for name in STATE}

        def turn(old: Values, new: Values) -> tuple[Bound, Values]:
            outputs = {f"next_{name}": value for name, value in new.items()}
            return Bound(graphs.step, graphs.device, inputs | old, outputs, next(ids)), new

        odd, even = buffers(), buffers() if kept else {name: inputs[name] for name in STATE}
        self._later = [turn(odd, even), turn(even, odd)]
        self._first = turn({}, odd) if kept else self._later[1]
        if kept and graphs.replays:
            # Capturing runs a graph three times, which is harmless, as none writes what it reads.
            self._first[0].await_inputs()
            for step, _ in (self._first, *self._later):
                step.run()

    def run(self, steps: int) -> Arrays:
        """Search from the state in the inputs; return the `RESULT`."""
        if self._graphs.replays:
            self._first[0].await_inputs()
        state, live, steps = self._advance(
            steps, *(_RARE_LOOKS if self._graphs.replays else _LOOKS)
        )
        result = {name: state[name].numpy().copy() for name in RESULT}
        loop, rows = self, live
        while len(live) and steps:
            loop = loop._narrowed(state, live)
            state, live, steps = loop._advance(steps, 1, 1)
            for name in RESULT:
                result[name][rows] = state[name].numpy()
            rows = rows[live]
        return result

    def _advance(self, steps: int, first_look: int, every: int) -> tuple[Values, Array, int]:
        """Step until few sentences are live; return the state, their rows and the steps left."""
        looks = range(first_look, steps, every)
        for taken, (step, state) in enumerate(chain([self._first], cycle(self._later)), 1):
            step.run(wait=(looking := taken in looks or taken == steps))
            if looking:
                (live,) = state["probabilities"].numpy()[:, 0, 0].nonzero()
                if len(live) <= self._fewest or taken == steps:
                    break
        return state, live, steps - taken

    def _narrowed(self, state: Values, live: Array) -> "Loop":
        """A loop for the sentences that are not done."""
        inputs = self._inputs | state
        arrays = {name: inputs[name].numpy()[live] for name in inputs.keys() - FOR_ALL}
        arrays["offsets"] = offsets(arrays["quotas"])
        return Loop(self._graphs, inputs | upload(arrays, self._graphs.device), kept=False)
