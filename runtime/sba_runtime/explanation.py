"""Replay a headline through the network, to see where it looked for each word."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .bundle import ATTENTION, ENCODER, STRUCTURE
from .choosing import Choice
from .devices import open_session, run_named
from .features import Array, collate
from .headline import Headline
from .options import Options
from .pipeline import Pipeline
from .search import beam_rows
from .sentence import Sentence
from .vocabulary import END, UNKNOWN


class Explanation(NamedTuple):
    """A headline and how it came about."""

    sentence: Sentence
    headline: Headline
    attentions: Array
    """[semantic, structural or fused; headline token; source word]"""
    copying: list[float]
    """For each token, the probability 1 - p that the gate gave to copying."""


class Explainer:
    """Runs on the CPU, wherever the search ran."""

    def __init__(self, pipeline: Pipeline, bundle: Path) -> None:
        self._pipeline = pipeline
        self._encoder, self._structure, self._attention = (
            open_session(bundle / graph, "cpu") for graph in (ENCODER, STRUCTURE, ATTENTION)
        )

    def explain(self, texts: Sequence[str], options: Options) -> Iterator[Explanation]:
        """The headlines that `Pipeline.run` gives, in order."""
        return map(self._replay, self._pipeline.choose(texts, options))

    def _replay(self, choice: Choice) -> Explanation:
        sentence, headline = choice.sentence, choice.headline()
        attentions = np.zeros((3, len(headline.tokens), len(sentence.words)), np.float32)
        copying = []
        if headline.tokens:
            values = collate([choice.source], [choice.budget]) | {"beam_rows": beam_rows(1, 1)}
            values |= run_named(self._encoder, values)
            values |= run_named(self._structure, values)
            for index, previous in enumerate([END, *self._ids(choice, headline)[:-1]]):
                values["previous"] = np.array([[previous]], np.int64)
                step = run_named(self._attention, values)
                values["hidden"] = step["next_hidden"]
                own = step["attentions"][0, 0]  # Some variants have no structural one.
                attentions[: len(own), index], attentions[-1, index] = own, step["fused"][0, 0]
                copying.append(float(np.exp(-np.logaddexp(0, step["gate"].item()))))
        return Explanation(sentence, headline, attentions, copying)

    def _ids(self, choice: Choice, headline: Headline) -> list[int]:
        vocabulary = self._pipeline.vocabulary
        copies = dict(zip(choice.sentence.spans, choice.source.copy_ids, strict=True))
        own = vocabulary.word_ids([token.text for token in headline.tokens])
        return [
            copies[token.span] if token.span else word if word < vocabulary.output_size else UNKNOWN
            for token, word in zip(headline.tokens, own, strict=True)
        ]
