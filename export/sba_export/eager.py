"""The network in eager PyTorch: the reference for the graphs, and the benchmark's baseline."""

from collections.abc import Mapping

import torch
from torch import Tensor

from sba_runtime.features import Arrays
from sba_runtime.search import RESULT, Options, beam_rows, start_arrays
from sba_train.network import Sba
from sba_train.network.beam import BeamStep, Plan, State
from sba_train.network.decoder import Memory

Tensors = dict[str, Tensor]


def as_tensors(arrays: Arrays) -> Tensors:
    """Views of the arrays."""
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def step_arguments(inputs: Mapping[str, Tensor]) -> tuple[Memory, Plan, State]:
    """Sort the step's inputs by their role."""
    return (
        Memory(*(inputs[name] for name in Memory._fields)),
        Plan(*(inputs[name] for name in Plan._fields)),
        State(*(inputs[name] for name in State._fields)),
    )


class EagerEngine:
    """An `Engine` that runs the modules from which the graphs are exported."""

    def __init__(self, network: Sba) -> None:
        self.network = network.eval()
        self.step = BeamStep(network.decoder).eval()

    @torch.inference_mode()
    def encode(self, batch: Arrays, options: Options) -> Tensors:
        """Run both encoders; return the memory and each beam's first state."""
        memory, first_state = self.network.encode(as_tensors(batch))
        rows = torch.from_numpy(beam_rows(len(first_state), options.beam_size))
        return memory._asdict() | {
            "copy_ids": memory.copy_ids[rows, 0],
            "hidden": first_state[rows],
        }

    @torch.inference_mode()
    def search(self, memory: Tensors, tables: Arrays, options: Options) -> Arrays:
        """Step until no hypothesis is left; return the `RESULT`."""
        start = as_tensors(tables | start_arrays(tables, options))
        source, plan, state = step_arguments(memory | start)
        for _ in range(options.steps):
            state = self.step(source, plan, state)
            if not state.probabilities.any():
                break
        return {name: getattr(state, name).numpy() for name in RESULT}
