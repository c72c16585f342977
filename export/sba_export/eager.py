"""The network in eager PyTorch: the reference for the graphs, and the benchmark's baseline."""

from collections.abc import Mapping

import torch
from torch import Tensor

from sba_runtime.features import Arrays
from sba_runtime.search import beam_rows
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
    def encode(self, batch: Arrays, beam_size: int) -> Tensors:
        """Run both encoders; return the memory and each beam's first state."""
        memory, first_state = self.network.encode(as_tensors(batch))
        rows = torch.from_numpy(beam_rows(len(first_state), beam_size))
        return memory._asdict() | {"hidden": first_state[rows]}

    @torch.inference_mode()
    def search(self, memory: Tensors, start: Arrays, steps: int) -> Arrays:
        """Step until no live hypothesis leads; return `best_history` and `best_scores`."""
        source, plan, state = step_arguments(memory | as_tensors(start))
        for _ in range(steps):
            state = self.step(source, plan, state)
            if state.scores.max() == -torch.inf:
                break
        return {
            "best_history": state.best_history.numpy(),
            "best_scores": state.best_scores.numpy(),
        }
