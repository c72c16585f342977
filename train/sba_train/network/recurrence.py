"""A GRU for training on a CPU, where `nn.GRU` is a loop of small operations under autograd.

Here both directions share each operation, a word's input is projected once however often it is
read, and the backward pass is written out, so that the weights' gradient is one large product.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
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


def narrowed(tensor: Tensor) -> Tensor:
    """Under autocast, in its type: what is only copied and multiplied then takes half the time."""
    if not torch.is_autocast_enabled(device := tensor.device.type):
        return tensor
    return tensor.to(torch.get_autocast_dtype(device))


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
    shared, recall_bias = stacked("bias_hh_l0").split(2 * units, dim=1)  # type: ignore[no-untyped-call]
    weight = stacked("weight_ih_l0")
    bias = stacked("bias_ih_l0") + functional.pad(shared, (0, units))
    inputs = narrowed(inputs)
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
    own = (each.to(gates.dtype) for each in (stacked("weight_hh_l0"), recall_bias[:, None], first))
    states: Tensor = _Steps.apply(gates, *own, widths)  # type: ignore[no-untyped-call]
    return states


class _Steps(torch.autograd.Function):
    """r, z = σ(x + W h); n = tanh(x + r (W h + b)); h' = n + z (h - n)."""  # noqa: RUF002

    @staticmethod
    def forward(
        ctx: Any, gates: Tensor, weight: Tensor, bias: Tensor, state: Tensor, widths: list[int]
    ) -> Tensor:
        units = state.shape[-1]
        weight_t = weight.mT.contiguous()
        befores, owns, news, states = [], [], [], []
        for_both, for_new = (part.split(widths, 1) for part in gates.split(2 * units, -1))  # type: ignore[no-untyped-call]
        for width, given_both, given_new in zip(widths, for_both, for_new, strict=True):
            before = state if state.shape[1] == width else state[:, :width]
            own = torch.bmm(before, weight_t)
            own[..., : 2 * units].add_(given_both).sigmoid_()
            reset, update, recalled = own.chunk(3, -1)
            new = torch.addcmul(given_new, reset, recalled.add_(bias)).tanh_()
            state = torch.lerp(new, before, update)
            befores.append(before)
            owns.append(own)
            news.append(new)
            states.append(state)
        ctx.save_for_backward(weight, *(torch.cat(each, 1) for each in (befores, owns, news)))
        ctx.widths = widths
        return torch.cat(states, 1)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (weight, before, own, new), (from_above,) = ctx.saved_tensors, gradients
        reset, update, recalled = own.chunk(3, -1)
        # Each gate's gradient is the state's times a slope, and the slopes need no loop.
        new_slope = torch.ops.aten.tanh_backward(1 - update, new)
        slopes = [
            torch.ops.aten.sigmoid_backward(new_slope * recalled, reset),
            torch.ops.aten.sigmoid_backward(before - new, update),
            new_slope * reset,
        ]
        of_states, of_own = from_above.clone(), torch.stack(slopes, dim=2)
        steps = (each.split(ctx.widths, 1)[::-1] for each in (of_states, of_own, update))
        carried = None
        for of_state, of_gates, kept in zip(*steps, strict=True):
            if carried is not None:
                of_state[:, : carried.shape[1]].add_(carried)
            of_gates.mul_(of_state.unsqueeze(2))
            carried = torch.bmm(of_gates.flatten(2), weight).addcmul_(of_state, kept)
        of_weight = torch.bmm(of_own.flatten(2).mT, before)
        of_bias = of_own[:, :, 2].sum(dim=1, keepdim=True)
        torch.mul(of_states, new_slope, out=of_own[:, :, 2])  # The inputs' differs in this gate.
        return of_own.flatten(2), of_weight, of_bias, carried, None
