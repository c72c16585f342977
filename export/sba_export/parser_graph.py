"""Build the parser's token network as an ONNX graph, where its architecture is one we know."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from spacy.language import Language

from sba_runtime.token_network import Layer, in_graph_order, layers_named, parameter, parser_model

from .graphs import OPSET

_IR_VERSION = 10
_NO_END = 2**62
_THINC_EPSILON = 1e-8


def can_export(nlp: Language) -> bool:
    """Whether it is a greedy parser alone, with hashed embeddings under maxout windows."""
    config = nlp.get_pipe_config("parser")
    model = config.get("model", {})
    tokens = model.get("tok2vec", {})
    embed, encode = tokens.get("embed", {}), tokens.get("encode", {})
    return bool(
        nlp.pipe_names == ["parser"]
        and config["factory"] == "parser"
        and model.get("@architectures") == "spacy.TransitionBasedParser.v2"
        and model["state_type"] == "parser"
        and model["use_upper"]
        and not model["extra_state_tokens"]
        and not parser_model(nlp).attrs["unseen_classes"]
        and tokens.get("@architectures") == "spacy.Tok2Vec.v2"
        and embed.get("@architectures") == "spacy.MultiHashEmbed.v2"
        and encode.get("@architectures") == "spacy.MaxoutWindowEncoder.v2"
        and len(embed["attrs"]) > 1
        and not embed["include_static_vectors"]
        and encode["window_size"] == 1
        and encode["depth"] > 0
    )


class _Builder:
    """Collects nodes. An input is the name of a value, or an array that becomes a constant."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        result = f"{operator}_{len(self.nodes)}_0"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def _constant(self, values: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name

    def maxout(self, rows: str, layer: Layer, norm: Layer) -> str:
        weights, bias = parameter(layer, "W"), parameter(layer, "b")  # [units, pieces, inputs]
        shape = np.array([-1, *bias.T.shape], np.int64)
        by_piece = weights.transpose(2, 1, 0).reshape(weights.shape[2], -1)
        scores = self.node("Gemm", rows, by_piece, bias.T.ravel())
        pieces = self.node("Reshape", scores, shape)
        best = self.node("ReduceMax", pieces, np.array([1], np.int64), keepdims=0)
        scale, shift = parameter(norm, "G"), parameter(norm, "b")
        return self.node("LayerNormalization", best, scale, shift, epsilon=_THINC_EPSILON)

    def crop(self, rows: str, first: int, last: int) -> str:
        """Leave out so many rows at the start and at the end."""
        bounds = (np.array([bound], np.int64) for bound in (first, -last or _NO_END))
        return self.node("Slice", rows, *bounds)


def token_graph(nlp: Language) -> onnx.ModelProto:
    """The graph that `sba_runtime.token_network` runs. Each window drops a row at either end."""
    model = parser_model(nlp)
    tokens, lower, _ = model.layers
    mix, *windows = zip(
        layers_named(tokens, "maxout"), layers_named(tokens, "layernorm"), strict=True
    )
    (linear,) = layers_named(tokens, "linear")
    build = _Builder()
    empty_row_first = build.node(
        "Pad", build.maxout("embedded", *mix), np.array([1, 0, 0, 0], np.int64)
    )
    rows = build.node("Gather", empty_row_first, "layout")
    for layer, norm in windows:
        before, middle, after = (build.crop(rows, first, 2 - first) for first in range(3))
        window = build.node("Concat", before, middle, after, axis=1)
        rows = build.node("Add", middle, build.maxout(window, layer, norm))
    vectors = build.node("Gemm", rows, parameter(linear, "W").T, parameter(linear, "b"))
    weights = parameter(lower, "W").transpose(3, 0, 2, 1).reshape(lower.get_dim("nI"), -1)
    bias = in_graph_order(model, np.zeros_like(parameter(lower, "pad"))).ravel()
    build.node("Gemm", vectors, weights, bias)
    build.nodes[-1].output[0] = "features"

    value = helper.make_tensor_value_info
    inputs = [
        value("embedded", TensorProto.FLOAT, ["tokens", mix[0].get_dim("nI")]),
        value("layout", TensorProto.INT64, ["rows"]),
    ]
    outputs = [value("features", TensorProto.FLOAT, ["inner_rows", bias.size])]
    graph = helper.make_graph(build.nodes, "token_network", inputs, outputs, build.constants)
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
