"""Operations that the ONNX exporter would write with `Shape` nodes, which run on the host."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def reshape(tensor: Tensor, *shape: int) -> Tensor:
    """Reshape as ONNX does: 0 keeps an axis, and -1 takes what is left."""
    result = tensor.reshape([size or tensor.shape[axis] for axis, size in enumerate(shape)])
    if not torch.onnx.is_in_onnx_export():
        return result
    inputs = (tensor, torch.tensor(shape))
    return torch.onnx.ops.symbolic("Reshape", inputs, dtype=tensor.dtype, shape=result.shape)


def take_rows(tensor: Tensor, rows: Tensor) -> Tensor:
    """Pick vectors of a [batch, length, width] tensor by `batch index * length + place`."""
    return functional.embedding(rows, reshape(tensor, -1, tensor.shape[-1]))


def top_k(tensor: Tensor, k: Tensor) -> tuple[Tensor, Tensor]:
    """The largest values on the last axis and their places, with `k` an input of the graph."""
    if not torch.onnx.is_in_onnx_export():
        values, places = tensor.topk(int(k))
        return values, places
    shape: list[Any] = [*tensor.shape[:-1], k.item()]
    values, places = torch.onnx.ops.symbolic_multi_out(
        "TopK", (tensor, k), {"axis": -1}, dtypes=(tensor.dtype, torch.int64), shapes=(shape, shape)
    )
    return values, places
