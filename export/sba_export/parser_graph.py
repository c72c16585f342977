"""Build the parser's token network as an ONNX graph, where its architecture is one we know."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from spacy.language import Language

from sba_runtime.token_network import Layer, layers_named, parameter, parser_model

from .graphs import OPSET

_IR_VERSION = 10
_THINC_EPSILON = 1e-8


def can_export(nlp: Language) -> bool:
    """Whether the parser has its own hashed embeddings under a stack of maxout windows."""
    model = nlp.get_pipe_config("parser").get("model", {})
    tokens = model.get("tok2vec", {})
    embed, encode = tokens.get("embed", {}), tokens.get("encode", {})
    return bool(
        model.get("@architectures") == "spacy.TransitionBasedParser.v2"
        and tokens.get("@architectures") == "spacy.Tok2Vec.v2"
        and embed.get("@architectures") == "spacy.MultiHashEmbed.v2"
        and encode.get("@architectures") == "spacy.MaxoutWindowEncoder.v2"
        and len(embed["attrs"]) > 1
        and not embed["include_static_vectors"]
        and encode["window_size"] == 1
    )


class _Builder:
    """Collects nodes. An input is the name of a value, or an array that becomes a constant."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> list[str]:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        results = [f"{operator}_{len(self.nodes)}_{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(operator, names, results, **attributes))
        return results

    def _constant(self, values: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name

    def maxout(self, rows: str, layer: Layer, norm: Layer) -> list[str]:
        weights, bias = parameter(layer, "W"), parameter(layer, "b")  # [units, pieces, inputs]
        pieces = bias.shape[1]
        by_piece = weights.transpose(2, 1, 0).reshape(weights.shape[2], -1)
        scores = self.node("Gemm", rows, by_piece, bias.T.ravel())
        best = self.node(
            "Max", *self.node("Split", *scores, outputs=pieces, axis=1, num_outputs=pieces)
        )
        scale, shift = parameter(norm, "G"), parameter(norm, "b")
        return self.node("LayerNormalization", *best, scale, shift, epsilon=_THINC_EPSILON)

    def shifted(self, rows: str, by: int) -> list[str]:
        """Each row's neighbour. A negative pad crops."""
        return self.node("Pad", rows, np.array([by, 0, -by, 0], np.int64))


def token_graph(nlp: Language) -> onnx.ModelProto:
    """The graph that `sba_runtime.token_network` runs."""
    tokens, lower, _ = parser_model(nlp).layers
    mix, *windows = zip(
        layers_named(tokens, "maxout"), layers_named(tokens, "layernorm"), strict=True
    )
    (linear,) = layers_named(tokens, "linear")
    build = _Builder()
    empty_row_first = build.node(
        "Pad", *build.maxout("embedded", *mix), np.array([1, 0, 0, 0], np.int64)
    )
    (rows,) = build.node("Gather", *empty_row_first, "layout")
    for layer, norm in windows:
        (window,) = build.node(
            "Concat", *build.shifted(rows, 1), rows, *build.shifted(rows, -1), axis=1
        )
        (rows,) = build.node("Add", rows, *build.maxout(window, layer, norm))
    vectors = build.node("Gather", rows, "places")
    vectors = build.node("Gemm", *vectors, parameter(linear, "W").T, parameter(linear, "b"))
    features = build.node(
        "MatMul", *vectors, parameter(lower, "W").reshape(-1, lower.get_dim("nI")).T
    )
    no_token = parameter(lower, "pad").reshape(1, -1)
    (result,) = build.node("Concat", no_token, *features, axis=0)

    value = helper.make_tensor_value_info
    inputs = [
        value("embedded", TensorProto.FLOAT, ["tokens", mix[0].get_dim("nI")]),
        value("layout", TensorProto.INT64, ["rows"]),
        value("places", TensorProto.INT64, ["tokens"]),
    ]
    outputs = [value(result, TensorProto.FLOAT, ["tokens_and_one", no_token.size])]
    graph = helper.make_graph(build.nodes, "token_network", inputs, outputs, build.constants)
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
