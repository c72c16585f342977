"""Operations that the ONNX exporter would write as many nodes, or as nodes on the host."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def reshape(tensor: Tensor, *shape: int) -> Tensor:
    """Reshape as ONNX does: 0 keeps an axis, and -1 takes what is left."""
    result = tensor.reshape([size or tensor.shape[axis] for axis, size in enumerate(shape)])
    if not torch.onnx.is_in_onnx_export():
        return result
    return _node("Reshape", tensor, torch.tensor(shape), dtype=tensor.dtype, like=result)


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


def look_up(table: Tensor, places: Tensor) -> Tensor:
    """`table[places]`, as a single node."""
    if not torch.onnx.is_in_onnx_export():
        return table[places]
    return _node("Gather", table, places, dtype=table.dtype, like=places)


def divide(numbers: Tensor, divisor: int) -> tuple[Tensor, Tensor]:
    """Quotients and remainders of numbers that are not negative, as a single node each."""
    if not torch.onnx.is_in_onnx_export():
        return numbers // divisor, numbers % divisor
    by = torch.tensor(divisor)
    return (
        _node("Div", numbers, by, dtype=numbers.dtype, like=numbers),
        _node("Mod", numbers, by, dtype=numbers.dtype, like=numbers),
    )


def _node(operator: str, *inputs: Tensor, dtype: torch.dtype, like: Tensor) -> Tensor:
    return torch.onnx.ops.symbolic(operator, inputs, dtype=dtype, shape=like.shape)
