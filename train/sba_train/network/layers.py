"""Recurrent layers and dropout that padding cannot change."""

from collections.abc import Sequence

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional

from . import recurrence
from .ops import reshape, take_rows

Group = tuple[Tensor, Tensor]
"""Sequences of like length: their padded rows of `take_rows` places, and their lengths."""
_ROUND_TO = 64  # A CPU compiles a kernel for each shape of a bfloat16 product.


class BiGru(nn.Module):
    """A bidirectional GRU whose backward pass starts at each row's own last word."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.units = units
        self.forth = nn.GRU(inputs, units, batch_first=True)
        self.back = nn.GRU(inputs, units, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Forward state ‖ backward state at each word. Values at padding mean nothing."""
        if torch.onnx.is_in_onnx_export():
            states, _ = self._onnx_node(inputs, lengths)
            return reshape(states.permute(2, 0, 1, 3), 0, 0, 2 * self.units)
        if recurrence.applies(inputs):
            return self._trained(inputs, lengths)
        forth, back = self._run(inputs, lengths)
        return torch.cat([forth, _reverse(back, lengths)], dim=-1)

    def summarize(self, words: Tensor, groups: Sequence[Group]) -> Tensor:
        """Last forward state ‖ last backward state of each sequence, group after group."""
        if recurrence.applies(words):
            return self._trained_summaries(words, groups)
        return torch.cat([self._last(take_rows(words, rows), lengths) for rows, lengths in groups])

    def _trained(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        batch, length, _ = inputs.shape
        places = torch.stack([torch.arange(length).expand(batch, -1), _mirrored(lengths, length)])
        rows = torch.arange(batch)[:, None]
        order = (rows * length + places).mT.flatten(1)
        states = recurrence.run([self.forth, self.back], inputs, order, [batch] * length)
        return _pick(states, (places * batch + rows).flatten(1)).view(batch, length, -1)

    def _trained_summaries(self, words: Tensor, groups: Sequence[Group]) -> Tensor:
        """Longest first, so that each step leaves out the sequences that have ended."""
        longest = max(rows.shape[1] for rows, _ in groups)
        members = torch.cat(
            [functional.pad(rows, (0, longest - rows.shape[1])) for rows, _ in groups]
        )
        lengths = torch.cat([lengths for _, lengths in groups]).long()
        ranked = lengths.argsort(descending=True, stable=True)
        going = (lengths > torch.arange(longest)[:, None]).sum(dim=1)
        widths = -(-going // _ROUND_TO) * _ROUND_TO
        both = torch.stack([members, members.gather(1, _mirrored(lengths, longest))])[:, ranked]
        both = functional.pad(both, (0, 0, 0, _ROUND_TO))
        order = torch.cat([both[:, :width, step] for step, width in enumerate(widths.tolist())], 1)
        states = recurrence.run([self.forth, self.back], words, order, widths.tolist())
        last = (widths.cumsum(0) - widths)[lengths - 1] + ranked.argsort()
        return _pick(states, last.expand(2, -1))

    def _last(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export():
            _, last = self._onnx_node(inputs, lengths)
            return reshape(last.transpose(0, 1), 0, 2 * self.units)
        rows = torch.arange(len(lengths), device=lengths.device)
        return torch.cat([states[rows, lengths - 1] for states in self._run(inputs, lengths)], -1)

    def _run(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        backwards = _reverse(inputs, lengths)
        return recurrence.stock(self.forth, inputs), recurrence.stock(self.back, backwards)

    def _onnx_node(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """One `GRU` node with `sequence_lens`, which the exporter would leave out."""

        def stacked(name: str) -> Tensor:
            gates = (getattr(gru, name).chunk(3) for gru in (self.forth, self.back))
            return torch.stack([torch.cat([update, reset, new]) for reset, update, new in gates])

        biases = torch.cat([stacked("bias_ih_l0"), stacked("bias_hh_l0")], dim=1)
        weights = stacked("weight_ih_l0"), stacked("weight_hh_l0"), biases
        batch, length, _ = inputs.shape
        states, last = torch.onnx.ops.symbolic_multi_out(
            "GRU",
            (inputs.transpose(0, 1), *weights, lengths),
            {"direction": "bidirectional", "hidden_size": self.units, "linear_before_reset": 1},
            dtypes=(inputs.dtype, inputs.dtype),
            shapes=((length, 2, batch, self.units), (2, batch, self.units)),
        )
        return states, last


def _mirrored(lengths: Tensor, length: int) -> Tensor:
    """The places that reverse the words of each row, and leave its padding behind them."""
    places = torch.arange(length, device=lengths.device)
    mirrored = lengths[:, None] - 1 - places
    return torch.where(mirrored >= 0, mirrored, places)


def _pick(states: Tensor, reads: Tensor) -> Tensor:
    """Forward ‖ backward state, each after the read that its row of `reads` names."""
    _, count, units = states.shape
    rows = reads.T + torch.tensor([0, count])
    return states.view(-1, units).index_select(0, rows.flatten()).view(-1, 2 * units)


def _reverse(sequences: Tensor, lengths: Tensor) -> Tensor:
    batch, length, _ = sequences.shape
    order = (
        _mirrored(lengths, length) + length * torch.arange(batch, device=lengths.device)[:, None]
    )
    return sequences.flatten(0, 1).index_select(0, order.flatten()).view(sequences.shape)


class SequenceDropout(nn.Dropout):
    """Drops the same features at every word of a row, so the draw ignores the row's length."""

    def forward(self, input: Tensor) -> Tensor:
        """Apply to [batch, length, width]."""
        if not self.training or not self.p:
            return input
        kept = draw_rows(input, 1, input.shape[2]) >= self.p
        return input * (kept / (1 - self.p)).to(input.dtype)


def draw_rows(like: Tensor, *shape: int) -> Tensor:
    """Uniform numbers for each row of a batch: the same ones, however many processes share it."""
    shared = distributed.is_available() and distributed.is_initialized()
    rank, count = (distributed.get_rank(), distributed.get_world_size()) if shared else (0, 1)
    return torch.rand(len(like) * count, *shape, device=like.device)[rank::count]
