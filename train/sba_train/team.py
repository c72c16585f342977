"""The processes that share a run: one, or those that `torchrun` started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, distributed

from sba_runtime.devices import place_of
from sba_runtime.errors import DeviceError


class Team(NamedTuple):
    """This process's place among them."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @classmethod
    def find(cls, device: str) -> "Team":
        """Resolve auto, cpu or cuda. Under `torchrun`, each process takes a GPU of its own."""
        rank, local, size = 0, 0, 1
        if distributed.is_available() and "MASTER_ADDR" in os.environ and "RANK" in os.environ:
            rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
            local = int(os.environ.get("LOCAL_RANK", 0))
        gpus = 0 if device == "cpu" else torch.cuda.device_count()
        if device.startswith("cuda") and not gpus:
            raise DeviceError(
                "PyTorch sees no CUDA device; install a CUDA build of torch and NVIDIA's driver, "
                "or use --device cpu"
            )
        card = place_of(device)[1] + local
        if gpus and card >= gpus:
            raise DeviceError(f"there is no cuda:{card}: this machine has {gpus} GPUs")
        return cls(torch.device("cuda", card) if gpus else torch.device("cpu"), rank, size)

    @property
    def leads(self) -> bool:
        """Whether this is the one that writes."""
        return self.rank == 0

    @contextmanager
    def joined(self) -> Iterator[None]:
        """Connect the processes."""
        if self.device.type == "cuda":
            torch.cuda.set_device(self.device)
        if self.size > 1:
            distributed.init_process_group("nccl" if self.device.type == "cuda" else "gloo")
        try:
            yield
        finally:
            if self.size > 1:
                distributed.destroy_process_group()

    def total(self, *values: Tensor | float) -> list[float]:
        """Each value's sum over the processes."""
        own = torch.tensor(list(map(float, values)), dtype=torch.float64, device=self.device)
        if self.size > 1:
            distributed.all_reduce(own)
        return own.tolist()
