"""Turn a float32 graph into one whose network computes in float16.

The network is every matrix product and all that leads up to one. The output word's softmax and the
beam's sums come after those, and stay in float32: they hold probabilities down to 1e-38.
"""

import onnx
from onnx import TensorProto, helper

_PRODUCTS = ("MatMul", "Gemm", "GRU")
FLOAT, HALF = TensorProto.FLOAT, TensorProto.FLOAT16


def halved(model: onnx.ModelProto, half_outputs: set[str] | None = None) -> onnx.ModelProto:
    """`half_outputs` belong to the network too; None is all of them."""
    result = onnx.shape_inference.infer_shapes(model, strict_mode=True)
    graph = result.graph
    declared = [*graph.input, *graph.output]
    weights = {tensor.name for tensor in graph.initializer if tensor.data_type == FLOAT}
    floats = weights | {
        value.name
        for value in (*declared, *graph.value_info)
        if value.type.tensor_type.elem_type == FLOAT
    }
    half = floats & ({each.name for each in graph.output} if half_outputs is None else half_outputs)
    is_network = []
    for node in reversed(graph.node):
        is_network.append(node.op_type in _PRODUCTS or not half.isdisjoint(node.output))
        if is_network[-1]:
            half |= floats & {*node.input, *node.output}

    nodes: list[onnx.NodeProto] = []
    casts: set[str] = set()
    for node, in_network in zip(graph.node, reversed(is_network), strict=True):
        crossing = weights if in_network else half - weights
        for place, name in enumerate(node.input):
            if name in crossing:
                node.input[place] = cast = f"{name}.{'narrow' if in_network else 'wide'}"
                if cast not in casts:
                    casts.add(cast)
                    to = HALF if in_network else FLOAT
                    nodes.append(helper.make_node("Cast", [name], [cast], to=to))
        if in_network and node.op_type == "Cast":
            next(each for each in node.attribute if each.name == "to").i = HALF
        nodes.append(node)
    for value in declared:
        if value.name in half:
            value.type.tensor_type.elem_type = HALF
    graph.CopyFrom(
        helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer)
    )
    onnx.checker.check_model(result, full_check=True)
    return result
