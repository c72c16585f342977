"""A GRU for training on a CPU, where `nn.GRU` is a loop of small operations under autograd.

Here both directions share each operation, a word's input is projected once however often it is
read, and the backward pass is written out, so that the weights' gradient is one large product.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_ENABLED = ContextVar("enabled", default=True)


@contextmanager
def enabled(on: bool) -> Iterator[None]:
    """Switch this module off, to compare with PyTorch's own operations."""
    before = _ENABLED.set(on)
    try:
        yield
    finally:
        _ENABLED.reset(before)


def applies(tensor: Tensor) -> bool:
    """Whether this is training on a CPU. A GPU has cuDNN."""
    return tensor.requires_grad and tensor.device.type == "cpu" and _ENABLED.get()


def stock(gru: nn.GRU, inputs: Tensor, first: Tensor | None = None) -> Tensor:
    """PyTorch's own GRU. Under autocast cuDNN may take float16, whose gradients need scaling."""
    if torch.is_autocast_enabled(device := inputs.device.type):
        with torch.autocast(device, enabled=False):
            return stock(gru, inputs.float(), None if first is None else first.float())
    states: Tensor = gru(inputs, first)[0]
    return states


def run(
    grus: Sequence[nn.GRU],
    inputs: Tensor,
    order: Tensor,
    widths: list[int],
    first: Tensor | None = None,
) -> Tensor:
    """Run each GRU over rows of `inputs`; return [GRU, read, units].

    `order[g]` lists the rows that GRU `g` reads: `widths[0]` of them at the first step, one for
    each sequence, then `widths[1]` for the sequences that go on, and so forth.
    """

    def stacked(name: str) -> Tensor:
        return torch.stack([getattr(gru, name) for gru in grus])

    count, units = len(grus), grus[0].hidden_size
    weight, bias = stacked("weight_ih_l0"), stacked("bias_ih_l0")
    words = inputs.flatten(0, -2)
    if order.shape[1] > len(words):  # Words are read again, so they are projected first.
        projected = functional.linear(words, weight.flatten(0, 1), bias.flatten())
        rows = order * count + torch.arange(count)[:, None]
        gates = projected.view(-1, 3 * units).index_select(0, rows.flatten())
    else:
        read = words.index_select(0, order.flatten()).view(*order.shape, -1)
        gates = torch.baddbmm(bias[:, None], read, weight.mT)
    gates = gates.view(count, -1, 3 * units)
    first = gates.new_zeros(count, widths[0], units) if first is None else first
    own = (each.to(gates.dtype) for each in (stacked("weight_hh_l0"), stacked("bias_hh_l0"), first))
    states: Tensor = _Steps.apply(gates, *own, widths)  # type: ignore[no-untyped-call]
    return states


class _Steps(torch.autograd.Function):
    """r, z = σ(x + W h + b); n = tanh(x + r (W h + b)); h' = n + z (h - n)."""  # noqa: RUF002

    @staticmethod
    def forward(
        ctx: Any, gates: Tensor, weight: Tensor, bias: Tensor, state: Tensor, widths: list[int]
    ) -> Tensor:
        units = state.shape[-1]
        weight_t, bias = weight.mT.contiguous(), bias[:, None]
        states, steps = [], []
        for given in gates.split(widths, dim=1):  # type: ignore[no-untyped-call]
            before = state[:, : given.shape[1]]
            own = torch.bmm(before, weight_t).add_(bias)
            both = (given[..., :-units] + own[..., :-units]).sigmoid_()
            reset, update = both[..., :units], both[..., units:]
            kept = reset * own[..., -units:]
            new = (given[..., -units:] + kept).tanh_()
            state = torch.lerp(new, before, update)
            states.append(state)
            steps.append((before, reset, update, kept, new))
        ctx.save_for_backward(weight)
        ctx.steps, ctx.widths = steps, widths
        return torch.cat(states, dim=1)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (weight,), (from_above,) = ctx.saved_tensors, gradients
        count, reads, units = from_above.shape
        of_own = from_above.new_empty(count, reads, 3 * units)
        of_new = from_above.new_empty(count, reads, units)
        carried = from_above[:, :0]
        ends = list(accumulate(ctx.widths))
        for end, (before, reset, update, kept, new) in zip(
            ends[::-1], ctx.steps[::-1], strict=True
        ):
            rows = slice(end - before.shape[1], end)
            of_state = from_above[:, rows].clone(memory_format=torch.contiguous_format)
            of_state[:, : carried.shape[1]] += carried
            passed = of_state * update
            rest = of_state.sub_(passed)
            inner = torch.ops.aten.tanh_backward(rest, new)
            through_reset = inner * reset
            own = torch.cat(
                [
                    (inner - through_reset).mul_(kept),
                    (before - new).mul_(rest).mul_(update),
                    through_reset,
                ],
                dim=-1,
            )
            carried = torch.bmm(own, weight).add_(passed)
            of_own[:, rows], of_new[:, rows] = own, inner
        befores = torch.cat([step[0] for step in ctx.steps], dim=1)
        of_weight, of_bias = torch.bmm(of_own.mT, befores), of_own.sum(dim=1)
        of_own[..., -units:] = of_new  # The inputs' gradient differs only in this gate.
        return of_own, of_weight, of_bias, carried, None
