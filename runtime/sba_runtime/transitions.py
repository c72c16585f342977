"""Score the moves of spaCy's transition system with NumPy.

spaCy's own loop calls a general matrix product for each move, whose set-up takes several times as
long as the arithmetic. Which moves are valid, and what they do, is still left to spaCy.
"""

from collections.abc import Iterator
from functools import partial
from struct import Struct
from typing import Any

import numpy as np
from spacy.attrs import LANG
from spacy.language import Language
from spacy.tokens import Doc

from .features import Array
from .ort import InferenceSession
from .token_network import Layer, TokenNetwork, parameter, parser_model

_SLOTS = 8  # The tokens that spaCy's parser looks at in each state.
_DOCS_AT_ONCE = 8  # More would not stay in the cache.


class GreedyParser:
    """Stands in for `nlp.pipe`, on a pipeline that has a parser alone. Not for several threads."""

    def __init__(self, nlp: Language, session: InferenceSession) -> None:
        model = parser_model(nlp)
        self._tokenize = nlp.tokenizer
        self._component: Any = nlp.get_pipe("parser")
        self._tokens = TokenNetwork(model, session)
        # A new word costs a Python call for each attribute that spaCy knows; few are read.
        getters = nlp.vocab.lex_attr_getters  # type: ignore[attr-defined]
        for unused in getters.keys() - {LANG, *self._tokens.attributes}:
            del getters[unused]
        self._scorers = {count: _Scorer(model, count) for count in range(1, _DOCS_AT_ONCE + 1)}

    def __call__(self, texts: list[str]) -> Iterator[Doc]:
        """Tokenize and parse texts, in order."""
        for first in range(0, len(texts), _DOCS_AT_ONCE):
            docs = list(map(self._tokenize, texts[first : first + _DOCS_AT_ONCE]))
            if filled := [doc for doc in docs if len(doc)]:
                states = self._component.moves.init_batch(filled)
                self._finish(states, *self._tokens(filled))
                self._component.set_annotations(filled, states)
            yield from docs

    def _finish(self, states: list[Any], features: Array, starts: list[int]) -> None:
        """Make a move in every unfinished state, until none is left."""
        n, move = _SLOTS, self._component.transition_states
        features = features.reshape(n * len(features), -1)  # A row for each token and slot.
        readers = {
            state: (state.S, state.B, state.L, state.R, *range(n * start, n * start + n))
            for state, start in zip(states, starts, strict=True)
        }
        while states:
            rows: list[int] = []
            for state in states:
                stack, queue, left, right, a, b, c, d, e, f, g, h = readers[state]
                front, top = queue(0), stack(0)
                rows += (
                    a + n * front,
                    b + n * queue(1),
                    c + n * top,
                    d + n * stack(1),
                    e + n * stack(2),
                    f + n * left(front, 1),
                    g + n * left(top, 1),
                    h + n * right(top, 1),
                )
            states = move(states, self._scorers[len(states)].score(features, rows))


class _Scorer:
    """The parser's hidden and output layers for a fixed number of states, allocating nothing."""

    def __init__(self, model: Layer, states: int) -> None:
        _, lower, upper = model.layers
        units, pieces = lower.get_dim("nO"), lower.get_dim("nP")
        self._places = np.zeros(states * _SLOTS, np.intp)
        self._set_places = partial(Struct(f"{states * _SLOTS}n").pack_into, self._places.data, 0)
        self._rows = np.zeros((states * _SLOTS, pieces * units), np.float32)
        self._add_up = np.eye(states, dtype=np.float32).repeat(_SLOTS, axis=1).dot
        self._sums = np.zeros((states, pieces * units), np.float32)
        self._first, *others = np.hsplit(self._sums, pieces)
        self._others = others or [self._first]
        self._hidden = np.ones((states, units + 1), np.float32)  # The last 1 takes the bias.
        self._units = self._hidden[:, :-1]
        self._weights = np.vstack([parameter(upper, "W").T, parameter(upper, "b")])
        self._scores = np.zeros((states, self._weights.shape[1]), np.float32)

    def score(self, features: Array, rows: list[int]) -> Array:
        """Each state's score for each move, from the rows of its slots."""
        self._set_places(*rows)
        self._add_up(features.take(self._places, 0, self._rows, "clip"), self._sums)
        best = self._first
        for piece in self._others:
            best = np.maximum(best, piece, out=self._units)
        scores: Array = self._hidden.dot(self._weights, self._scores)
        return scores
