"""One step of learning, which depends only on its batch, its number and the seed."""

import math
import random
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from sba_runtime.sentence import MAX_WORDS
from sba_runtime.vocabulary import UNKNOWN

from .distillation import Teacher, cross_entropy
from .examples import Example, draw_budgets, to_tensors
from .network import Sba
from .network.layers import draw_rows
from .risk import Risk
from .settings import Precision, Settings
from .team import Team

_WORD_DROPOUT = 0.05
_WEIGHT_DECAY = 0.03
_MAX_GRADIENT_NORM = 2.0
_WARM_UP_STEPS = 30
_FULL_RATE_STEPS = 2_000
_RECENCY = 9  # Step t has a weight of about t ** 8 in the average.
_LIKELIHOOD_BESIDE_RISK = 0.03  # Keeps the headlines fluent.


def uses_bfloat16(precision: Precision, device: torch.device) -> bool:
    """`auto` asks whether the hardware computes in it. Emulating it is slower than float32."""
    if precision != "auto":
        return precision == "bfloat16"
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


class _Objective(nn.Module):
    """The whole loss in one forward pass, as DistributedDataParallel needs it."""

    def __init__(self, network: Sba, teacher: Teacher | None, risk: Risk | None) -> None:
        super().__init__()
        self.network, self._teacher, self._risk = network, teacher, risk

    def forward(
        self, examples: Sequence[Example], batch: Mapping[str, Tensor], words: float
    ) -> Tensor:
        shown = dict(batch)
        if self.network.config.additions:  # Hidden words teach copying.
            ids = batch["word_ids"]
            hidden = draw_rows(ids, MAX_WORDS)[:, : ids.shape[1]] < _WORD_DROPOUT
            shown["word_ids"] = ids.masked_fill(hidden, UNKNOWN)
        if self._teacher:
            losses = cross_entropy(self.network, shown, self._teacher(batch))
        else:
            losses = self.network(shown)
        loss = losses.sum() / words
        if self._risk:
            loss = self._risk(examples, loss.device).mean() + _LIKELIHOOD_BESIDE_RISK * loss
        return loss


class Learner:
    """A network, its optimizer, and the running average of its weights that becomes the model.

    The rate does not know when the run will end, so a run can stop early or be extended. The
    average gives what a rate that falls to zero would.
    """

    def __init__(
        self,
        network: Sba,
        settings: Settings,
        team: Team,
        teacher: Teacher | None = None,
        risk: Risk | None = None,
    ) -> None:
        self._settings, self._team = settings, team
        self.network = network.to(team.device).train()
        self.model = self.network
        if settings.additions:
            self.model = deepcopy(network).to(team.device).requires_grad_(False)
        self.bfloat16 = uses_bfloat16(settings.precision, team.device)
        self.steps = 0
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]
        decay = _WEIGHT_DECAY if settings.additions else 0
        self._optimizer = torch.optim.AdamW(self._weights, weight_decay=decay, fused=True)
        self._objective: nn.Module = _Objective(network, teacher, risk)
        if team.size > 1:
            self._objective = DistributedDataParallel(self._objective, gradient_as_bucket_view=True)

    @property
    def rate(self) -> float:
        """The learning rate of the latest step."""
        share = min(self.steps / _WARM_UP_STEPS, 1, math.sqrt(_FULL_RATE_STEPS / self.steps))
        return self._settings.learning_rate * (share if self._settings.additions else 1)

    def step(self, examples: Sequence[Example]) -> Tensor:
        """Learn from a batch, of which each process takes its share; return that share's loss."""
        self.steps += 1
        device, rank, size = self._team
        draw = random.Random(self._settings.seed << 64 | self.steps)
        torch.manual_seed(draw.getrandbits(63))
        own = examples[rank::size]
        batch = to_tensors(own, device, draw_budgets(examples, draw)[rank::size])
        words = sum(len(example.target_ids) for example in examples) / size
        with torch.autocast(device.type, torch.bfloat16, enabled=self.bfloat16):
            loss: Tensor = self._objective(own, batch, words)
        self._optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        if self._settings.additions:
            nn.utils.clip_grad_norm_(self._weights, _MAX_GRADIENT_NORM)
        self._optimizer.param_groups[0]["lr"] = self.rate
        self._optimizer.step()
        if self.model is not self.network:
            self._average()
        return loss.detach()

    @torch.no_grad()
    def _average(self) -> None:
        share = _RECENCY / (self.steps + _RECENCY - 1)
        for kept, weight in zip(self.model.parameters(), self.network.parameters(), strict=True):
            kept.lerp_(weight, share)

    def state(self) -> dict[str, Any]:
        """What a resume needs beside `model`."""
        weights = {name: weight.detach() for name, weight in self.network.named_parameters()}
        return {"steps": self.steps, "weights": weights, "optimizer": self._optimizer.state_dict()}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go on from a `state`. The learner was made from the `model` of that moment."""
        self.steps = state["steps"]
        for name, weight in self.network.named_parameters():
            weight.data.copy_(state["weights"][name])
        self._optimizer.load_state_dict(state["optimizer"])
