"""What ONNX Runtime's CUDA provider can run."""

import onnx
from onnx import TensorProto

from sba_runtime.bundle import SEARCH_GRAPHS, graph_name

FLOATS = {TensorProto.FLOAT, TensorProto.FLOAT16}
NUMBERS = FLOATS | {TensorProto.INT32, TensorProto.INT64}
# From the CUDA table in ONNX Runtime's docs/OperatorKernels.md (commit 008eeb9): of the types that
# we use, those that each operator's data can have at opset 18.
KERNELS = {
    operator: types
    for operators, types in [
        ("Gemm GRU Log MatMul Relu Sigmoid Softmax Tanh", FLOATS),
        ("Add Div Greater Min Mod Mul ReduceMax ReduceSum Sub TopK Where", NUMBERS),
        ("Cast Concat Equal Gather GatherElements Identity Reshape", NUMBERS | {TensorProto.BOOL}),
        ("ScatterElements Slice Split Squeeze Transpose Unsqueeze", NUMBERS | {TensorProto.BOOL}),
        ("Pad", FLOATS | {TensorProto.BOOL}),
        ("Not", {TensorProto.BOOL}),
    ]
    for operator in operators.split()
}


def assert_cuda_has_every_kernel(bundle):
    for name in (graph_name(g, kind) for g in SEARCH_GRAPHS for kind in ("float32", "float16")):
        model = onnx.shape_inference.infer_shapes(onnx.load(bundle / name), strict_mode=True)
        graph = model.graph
        assert {(each.domain, each.version) for each in model.opset_import} == {("", 18)}
        types = {tensor.name: tensor.data_type for tensor in graph.initializer}
        for value in (*graph.input, *graph.output, *graph.value_info):
            types[value.name] = value.type.tensor_type.elem_type
        for node in graph.node:
            data = types[node.input[node.op_type == "Where"]]
            assert data in KERNELS.get(node.op_type, ()), (name, node.op_type, data)
            if any(each.name == "reduction" and each.s == b"add" for each in node.attribute):
                assert data == TensorProto.FLOAT  # It adds with atomics, which are for floats.
