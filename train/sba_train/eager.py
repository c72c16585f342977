"""The network in eager PyTorch: the reference for the graphs, and the benchmark's baseline."""

from collections.abc import Mapping

import torch
from torch import Tensor

from sba_runtime.features import Arrays
from sba_runtime.options import Options
from sba_runtime.search import RESULT, beam_rows, cpu_capacity, start_arrays

from .network import Sba
from .network.beam import BeamStep, Plan, State
from .network.decoder import Memory

Tensors = dict[str, Tensor]


def as_tensors(arrays: Arrays, device: torch.device | None = None) -> Tensors:
    """Views of the arrays, or copies on another device."""
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}


def step_arguments(inputs: Mapping[str, Tensor]) -> tuple[Memory, Plan, State]:
    """Sort the step's inputs by their role."""
    return (
        Memory(*(inputs[name] for name in Memory._fields)),
        Plan(*(inputs[name] for name in Plan._fields)),
        State(*(inputs[name] for name in State._fields)),
    )


class EagerEngine:
    """An `Engine` that runs the modules from which the graphs are exported."""

    provider = "PyTorch"
    capacity = staticmethod(cpu_capacity)

    def __init__(self, network: Sba) -> None:
        self.network = network.eval()
        self._device = network.decoder.log_epsilon.device
        self.step = BeamStep(network.decoder).eval()

    @torch.inference_mode()
    def encode(self, batch: Arrays, options: Options) -> Tensors:
        """Run both encoders; return the memory and each beam's first state."""
        memory, first_state = self.network.encode(as_tensors(batch, self._device))
        rows = torch.from_numpy(beam_rows(len(first_state), options.beam_size)).to(self._device)
        return memory._asdict() | {
            "copy_ids": memory.copy_ids[rows, 0],
            "hidden": first_state[rows],
        }

    @torch.inference_mode()
    def search(self, memory: Tensors, tables: Arrays, options: Options) -> Arrays:
        """Step until no hypothesis is left; return the `RESULT`."""
        start = as_tensors(tables | start_arrays(tables, options), self._device)
        source, plan, state = step_arguments(memory | start)
        for _ in range(options.steps):
            state = self.step(source, plan, state)
            if not state.probabilities.any():
                break
        return {name: getattr(state, name).cpu().numpy() for name in RESULT}
