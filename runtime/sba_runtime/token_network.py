"""Run the token network of spaCy's parser as an ONNX graph.

thinc spends most of a short parse in Python, between small layers. The graph does everything
from the hashed embeddings to the features that the transitions add up.
"""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from spacy.attrs import IDS
from spacy.language import Language
from spacy.pipeline import DependencyParser
from spacy.tokens import Doc
from thinc.api import Model, NumpyOps

from .features import Array
from .ort import InferenceSession

Layer = Model[Any, Any]
_HASHES = 4  # thinc adds up this many rows of a table for each value.


def parser_model(nlp: Language) -> Layer:
    """The parser's thinc model, whose layers are the token network, `lower` and `upper`."""
    return cast(Layer, cast(DependencyParser, nlp.get_pipe("parser")).model)


def layers_named(model: Layer, name: str) -> list[Layer]:
    """The layers of one kind, in the order in which they run."""
    return [layer for layer in model.walk(order="dfs_pre") if layer.name == name]


def parameter(layer: Layer, name: str) -> Array:
    """One of a layer's weights."""
    return np.asarray(layer.get_param(name))


def in_graph_order(model: Layer, features: Array) -> Array:
    """What `lower` returns, as [tokens, slots, pieces, units] with its bias in the first slot."""
    ordered = features.transpose(0, 1, 3, 2).copy()
    ordered[:, 0] += parameter(model.layers[1], "b").T
    return ordered


class TokenNetwork:
    """Computes what the parser's `tok2vec` and `lower` layers do together."""

    def __init__(self, model: Layer, session: InferenceSession) -> None:
        tokens = model.layers[0]
        columns = layers_named(tokens, "extract_features")[0].attrs["columns"]
        embeddings = layers_named(tokens, "hashembed")
        tables = [parameter(layer, "E") for layer in embeddings]
        names = (columns[layer.attrs["column"]] for layer in embeddings)
        self.attributes = [IDS[name.upper()] if isinstance(name, str) else name for name in names]
        self._seeds = [layer.attrs["seed"] for layer in embeddings]
        self._table = np.concatenate(tables)
        sizes = np.array([len(table) for table in tables], np.uint32)
        self._sizes = sizes.repeat(_HASHES)
        self._starts = (sizes.cumsum(dtype=np.uint32) - sizes).repeat(_HASHES)
        self._no_token = in_graph_order(model, parameter(model.layers[1], "pad")).ravel()
        self._gap = [0] * len(layers_named(tokens, "expand_window"))
        self._session = session
        self._ops = NumpyOps()

    def __call__(self, docs: Sequence[Doc]) -> tuple[Array, list[int]]:
        """A row of features for each token, and the row at which each document starts.

        The row before a document stands for "no token", which spaCy numbers -1.
        """
        values = np.concatenate([doc.to_array(self.attributes) for doc in docs]).T.copy()
        keys = np.concatenate(list(map(self._ops.hash, values, self._seeds)), axis=1)
        rows = (keys % self._sizes + self._starts).reshape(-1, _HASHES).T
        embedded = np.add.reduce(self._table.take(rows, axis=0)).reshape(len(keys), -1)
        # As in spaCy, empty rows keep each text out of its neighbours' windows.
        layout = [0, *self._gap]
        starts = []
        token = 1
        for doc in docs:
            starts.append(len(layout) - len(self._gap))
            layout += [*range(token, token + len(doc)), *self._gap]
            token += len(doc)
        inputs = {"embedded": embedded, "layout": np.array(layout, np.int64)}
        (features,) = self._session.run(["features"], inputs)
        for start in starts:
            features[start - 1] = self._no_token  # In place of an empty row.
        return features, starts
