"""The bundle's weights file: each tensor once, and no wider than it needs to be.

The graphs point into it, and so does the manifest, by PyTorch's names for the parameters.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.external_data_helper import set_external_data

from sba_runtime.bundle import WEIGHTS
from sba_runtime.features import Array
from sba_train.network import Sba

_INLINE_VALUES = 64
_ALIGNMENT = 64
_LARGE_TABLE_ROWS = 5000


class _Store:
    """A file's content, in which equal tensors share one place."""

    def __init__(self) -> None:
        self.content = bytearray()
        self._offsets: dict[bytes, int] = {}

    def add(self, values: Array) -> tuple[Array, int]:
        """Store as float16 if that is exact; return what was stored, and where."""
        with np.errstate(over="ignore"):
            half = values.astype(np.float16)
        stored = half if np.array_equal(half, values) else values
        data = stored.tobytes()
        if data not in self._offsets:
            self._offsets[data] = len(self.content)
            self.content += data + bytes(-len(data) % _ALIGNMENT)
        return stored, self._offsets[data]


def save_graphs(
    graphs: Mapping[str, onnx.ModelProto], network: Sba, folder: Path
) -> dict[str, Any]:
    """Write the graphs and the weights file; return where each parameter lies in it."""
    store = _Store()
    index = {}
    for name, parameter in network.named_parameters():
        stored, offset = store.add(parameter.detach().numpy())
        index[name] = {"offset": offset, "dtype": stored.dtype.name}
    for name, model in graphs.items():
        for tensor in model.graph.initializer:
            values = numpy_helper.to_array(tensor)
            if values.dtype != np.float32 or values.size < _INLINE_VALUES:
                continue
            stored, offset = store.add(values)
            if stored.dtype != values.dtype:
                _widen_on_use(model.graph, tensor)
                tensor.CopyFrom(numpy_helper.from_array(stored, f"{tensor.name}.half"))
            set_external_data(tensor, WEIGHTS, offset, stored.nbytes)
            tensor.ClearField("raw_data")
        (folder / name).write_bytes(model.SerializeToString())
    (folder / WEIGHTS).write_bytes(store.content)
    return index


def _widen_on_use(graph: onnx.GraphProto, tensor: TensorProto) -> None:
    """Compute a tensor from its half-precision copy; ONNX Runtime does so once, as it loads.

    A large table of which only rows are read stays narrow, and those rows are widened instead.
    """
    name = tensor.name
    users = [(place, node) for place, node in enumerate(graph.node) if name in node.input]
    (place, user), *others = users
    if user.op_type == "Gather" and not others and tensor.dims[0] >= _LARGE_TABLE_ROWS:
        user.input[0], name = f"{name}.half", user.output[0]
        user.output[0] = f"{name}.half"
        place += 1
    graph.node.insert(
        place, helper.make_node("Cast", [f"{name}.half"], [name], to=TensorProto.FLOAT)
    )
