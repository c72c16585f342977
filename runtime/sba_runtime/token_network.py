"""Run the token network of spaCy's parser as an ONNX graph, and keep spaCy's transition system.

thinc spends most of a short parse in Python, between small layers. The graph does everything
from the hashed embeddings to the features that the transitions add up.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from onnxruntime import InferenceSession
from spacy.language import Language
from spacy.pipeline import DependencyParser
from spacy.tokens import Doc
from thinc.api import Model, NumpyOps

from .features import Array

Layer = Model[Any, Any]


def parser_model(nlp: Language) -> Layer:
    """The parser's thinc model, whose layers are the token network, `lower` and `upper`."""
    return cast(Layer, cast(DependencyParser, nlp.get_pipe("parser")).model)


def layers_named(model: Layer, name: str) -> list[Layer]:
    """The layers of one kind, in the order in which they run."""
    return [layer for layer in model.walk(order="dfs_pre") if layer.name == name]


def parameter(layer: Layer, name: str) -> Array:
    """One of a layer's weights."""
    return np.asarray(layer.get_param(name))


class TokenNetwork:
    """Computes what the parser's `tok2vec` and `lower` layers do together."""

    def __init__(self, model: Layer, session: InferenceSession) -> None:
        tokens, lower, _ = model.layers
        self._session = session
        self._ops = NumpyOps()
        self._columns = layers_named(tokens, "extract_features")[0].attrs["columns"]
        self._tables = [
            (layer.attrs["column"], layer.attrs["seed"], parameter(layer, "E"))
            for layer in layers_named(tokens, "hashembed")
        ]
        self._gap = len(layers_named(tokens, "expand_window"))
        self._no_token = parameter(lower, "pad")

    def __call__(self, docs: list[Doc]) -> Array:
        """The features of "no token", then of each token: [1 + tokens, slots, units, pieces]."""
        attributes = np.concatenate([doc.to_array(self._columns) for doc in docs]).T.copy()
        embedded = [
            self._ops.gather_add(table, self._ops.hash(attributes[column], seed) % len(table))
            for column, seed, table in self._tables
        ]
        # As in spaCy, empty rows keep each text out of its neighbours' windows.
        gap = [0] * self._gap
        layout = gap.copy()
        places: list[int] = []
        for doc in docs:
            first = len(places) + 1
            places += range(len(layout), len(layout) + len(doc))
            layout += [*range(first, first + len(doc)), *gap]
        inputs = {
            "embedded": np.concatenate(embedded, axis=1),
            "layout": np.array(layout, np.int64),
            "places": np.array(places, np.int64),
        }
        features: Array = self._session.run(None, inputs)[0]
        return features.reshape(-1, *self._no_token.shape[1:])


def accelerate(nlp: Language, session: InferenceSession) -> None:
    """Make `nlp` parse through the graph. It can no longer be trained or saved."""
    model = parser_model(nlp)
    lower = model.layers[1]
    model.layers[:2] = [
        _inference_layer(TokenNetwork(model, session)),
        _inference_layer(
            lambda features: features,
            dims={name: lower.get_dim(name) for name in lower.dim_names},
            params={"b": lower.get_param("b")},
        ),
    ]


def _inference_layer(compute: Callable[[Any], Array], **options: Any) -> Layer:
    return Model("onnx", lambda _, inputs, is_train: (compute(inputs), None), **options)
