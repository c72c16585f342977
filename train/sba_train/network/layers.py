"""Recurrent layers and dropout that padding cannot change."""

import torch
from torch import Tensor, nn

from .ops import reshape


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
        forth, back = self._run(inputs, lengths)
        return torch.cat([forth, _reverse(back, lengths)], dim=-1)

    def summarize(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Last forward state ‖ last backward state of each row."""
        if torch.onnx.is_in_onnx_export():
            _, last = self._onnx_node(inputs, lengths)
            return reshape(last.transpose(0, 1), 0, 2 * self.units)
        rows = torch.arange(len(lengths), device=lengths.device)
        return torch.cat([states[rows, lengths - 1] for states in self._run(inputs, lengths)], -1)

    def _run(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        return self.forth(inputs)[0], self.back(_reverse(inputs, lengths))[0]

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


def _reverse(sequences: Tensor, lengths: Tensor) -> Tensor:
    """Reverse the words of each row, and leave its padding behind them."""
    batch, length, _ = sequences.shape
    places = torch.arange(length, device=lengths.device)
    mirrored = lengths[:, None] - 1 - places
    order = torch.where(mirrored >= 0, mirrored, places)
    order = order + length * torch.arange(batch, device=lengths.device)[:, None]
    return sequences.flatten(0, 1).index_select(0, order.flatten()).view(sequences.shape)


class SequenceDropout(nn.Dropout):
    """Drops the same features at every word of a row, so the draw ignores the row's length."""

    def forward(self, input: Tensor) -> Tensor:
        """Apply to [batch, length, width]."""
        if not self.training:
            return input
        return input * super().forward(torch.ones_like(input[:, :1]))
