"""The least time that one sentence could take on this CPU, in float32 on one thread."""

import time
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from spacy.language import Language

_FLOAT_BYTES = 4
_SQUARE = 384  # A product of this size stays in the cache.
_TRIALS = 200


class Work(NamedTuple):
    """Some weights, and how often a sentence multiplies by each."""

    weights: int
    uses: float


def network_work(config: Mapping[str, int], length: float, rows: float) -> list[Work]:
    """The matrices of docs/model.md, for `length` source words and `rows` decoder states."""
    words, encoder, decoder = config["embedding"], config["encoder"], config["decoder"]
    structure, semantic, structural = (
        config[name] for name in ("structure", "attention", "structure_attention")
    )
    states = 2 * encoder

    def gru(inputs: int, units: int) -> int:
        return 3 * units * (inputs + units)

    for_each_word = (
        2 * (gru(words, encoder) + gru(states, encoder))
        + states * semantic
        + (states + words) * words
        + (2 * structure + words) * structural
    )
    for_each_state = (
        gru(words, decoder)
        + decoder * (semantic + structural)
        + (decoder + states) * (words + 1)
        + words * (config["output_words"] + 1)
    )
    return [
        Work(for_each_word, length),
        Work(2 * gru(words, structure), 2 * length - 1),  # In its own family and in its head's.
        Work(states * decoder, 1),
        Work(for_each_state, rows),
        Work(semantic + structural, rows * length),
    ]


def parser_work(nlp: Language, length: float) -> list[Work]:
    """The dense layers of a spaCy pipeline, each applied once to each word."""
    models = (getattr(component, "model", None) for _, component in nlp.pipeline)
    layers = {layer.id: layer for model in models if model for layer in model.walk()}.values()
    return [Work(layer.get_param("W").size, length) for layer in layers if layer.has_param("W")]


def floor(work: list[Work]) -> dict[str, float]:
    """Operations and bytes over measured rates. Each weight is counted as read only once."""
    operations = 2 * sum(part.weights * part.uses for part in work)
    weights = sum(part.weights for part in work)
    columns = max(1, weights // _SQUARE)
    compute_rate = 2 * _SQUARE**3 / _product_seconds(_SQUARE, _SQUARE)
    byte_rate = _FLOAT_BYTES * _SQUARE * columns / _product_seconds(1, columns)
    size = _FLOAT_BYTES * weights
    return {
        "million_operations": operations / 1e6,
        "megabytes": size / 1e6,
        "billion_operations_per_s": compute_rate / 1e9,
        "gigabytes_per_s": byte_rate / 1e9,
        "ms": 1000 * max(operations / compute_rate, size / byte_rate),
    }


def _product_seconds(rows: int, columns: int) -> float:
    """ONNX Runtime's best time for one matrix product with constant weights."""
    weights = numpy_helper.from_array(np.ones((_SQUARE, columns), np.float32), "weights")
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [rows, width])]
        for name, width in (("x", _SQUARE), ("y", columns))
    )
    product = helper.make_node("MatMul", ["x", "weights"], ["y"])
    graph = helper.make_graph([product], "product", inputs, outputs, [weights])
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 18)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )
    feed = {"x": np.ones((rows, _SQUARE), np.float32)}
    best = float("inf")
    for _ in range(_TRIALS):
        start = time.perf_counter()
        session.run(None, feed)
        best = min(best, time.perf_counter() - start)
    return best
