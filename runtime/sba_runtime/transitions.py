"""Score the moves of spaCy's transition system with NumPy.

spaCy's own loop calls a general matrix product for each move, whose set-up takes several times as
long as the arithmetic. Which moves are valid, and what they do, is still left to spaCy.
"""

from collections.abc import Iterator
from functools import partial
from struct import Struct
from typing import Any

import numpy as np
from onnxruntime import InferenceSession
from spacy.attrs import LANG
from spacy.language import Language
from spacy.tokens import Doc

from .features import Array
from .token_network import TokenNetwork, parameter, parser_model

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

        _, lower, upper = model.layers
        units, pieces = lower.get_dim("nO"), lower.get_dim("nP")
        self._weights = np.vstack([parameter(upper, "W").T, parameter(upper, "b")])
        self._places = np.zeros(_SLOTS, np.intp)
        self._set_places = partial(Struct(f"{_SLOTS}n").pack_into, self._places.data, 0)
        self._rows = np.zeros((_SLOTS, pieces * units), np.float32)
        self._ones = np.ones(_SLOTS, np.float32)
        self._scores = np.zeros((1, self._weights.shape[1]), np.float32)
        # The pieces lie side by side. The last takes their maximum, and a 1 after it the bias.
        layer = np.ones(pieces * units + 1, np.float32)
        self._sums, self._hidden = layer[:-1], layer[-units - 1 :]
        self._pieces = list(self._sums.reshape(pieces, units))

    def __call__(self, texts: list[str]) -> Iterator[Doc]:
        """Tokenize and parse texts, in order."""
        for first in range(0, len(texts), _DOCS_AT_ONCE):
            docs = list(map(self._tokenize, texts[first : first + _DOCS_AT_ONCE]))
            if filled := [doc for doc in docs if len(doc)]:
                states = self._component.moves.init_batch(filled)
                for state, features in zip(states, self._tokens(filled), strict=True):
                    self._finish(state, features.reshape(-1, len(self._sums)))
                self._component.set_annotations(filled, states)
            yield from docs

    def _finish(self, state: Any, features: Array) -> None:
        """Make every move. `features` has a row for each token and slot; token -1 is "none"."""
        stack, queue, left, right = state.S, state.B, state.L, state.R
        set_places, places, rows, take = self._set_places, self._places, self._rows, features.take
        add_up, sums, score = self._ones.dot, self._sums, self._hidden.dot
        *others, last = self._pieces
        weights, scores, move = self._weights, self._scores, self._component.transition_states
        flat_scores, maximum, n = scores[0], np.maximum, _SLOTS
        unfinished = [state]
        while unfinished:
            if (front := queue(0)) >= 0:  # With an empty queue, only one move is valid.
                top = stack(0)
                set_places(
                    n * front,
                    n * queue(1) + 1,
                    n * top + 2,
                    n * stack(1) + 3,
                    n * stack(2) + 4,
                    n * left(front, 1) + 5,
                    n * left(top, 1) + 6,
                    n * right(top, 1) + 7,
                )
                add_up(take(places, 0, rows, "wrap"), sums)
                for piece in others:
                    maximum(piece, last, out=last)
                score(weights, flat_scores)
            unfinished = move(unfinished, scores)
