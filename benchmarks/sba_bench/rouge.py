"""ROUGE, computed as published Gigaword scores are, with bootstrap intervals."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.metadata import version
from statistics import fmean
from typing import Literal

import numpy as np
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer

from sba_runtime.errors import OptionError
from sba_runtime.features import Array
from sba_runtime.spelling import UNSPACED
from sba_train.gigaword import to_masked
from sba_train.pairs import Pair

from .tables import aligned

Tokens = Literal["english", "unicode"]
METRICS = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"}
RESAMPLES = 1000
_TOKENS = {
    "english": "runs of a-z and 0-9, with Porter stemming",
    "unicode": "each Chinese, Japanese or Thai character, and other words whole; no stemming",
}
_UNSPACED = re.compile(f"[{UNSPACED}]")
_MOST_ACCENTS = 0.01  # Of an English text's letters. German and Spanish have more.
_LEAD_WORDS = 8
_LEAD_CHARACTERS = range(5, 61)


def unicode_tokens(text: str) -> list[str]:
    """Words in any script. Marks count as letters, or Hindi's vowels would split its words."""
    text = _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text).casefold())
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()


def choose_tokens(pairs: Sequence[Pair], asked: Tokens | None = None) -> Tokens:
    """rouge-score's own tokens, unless they would drop a part of the references unseen."""
    texts = [unicodedata.normalize("NFC", text) for pair in pairs for text in pair.references]
    letters = [[c.isascii() for c in text if c.isalpha()] for text in texts]
    foreign = sum(each.count(False) for each in letters)
    unreadable = any(each and 2 * sum(each) < len(each) for each in letters)
    if unreadable and asked == "english":
        raise OptionError("english tokens cannot read these references' script; use unicode")
    is_english = not unreadable and foreign <= _MOST_ACCENTS * sum(map(len, letters))
    return asked or ("english" if is_english else "unicode")


class Scorer:
    """Scores systems on one list of pairs."""

    def __init__(self, pairs: Sequence[Pair], tokens: Tokens | None = None) -> None:
        self.pairs = pairs
        self.tokens = choose_tokens(pairs, tokens)
        split = DefaultTokenizer(use_stemmer=True).tokenize
        self.tokenize = lru_cache(1 << 16)(split if self.tokens == "english" else unicode_tokens)
        unspaced = sum(bool(_UNSPACED.search(pair.source)) for pair in pairs)
        self.unit = "characters" if 2 * unspaced > len(pairs) else "words"

    def settings(self, seed: int) -> dict[str, str]:
        """All that a reader needs to compare these scores with others."""
        most = max(len(pair.references) for pair in self.pairs)
        masked = sum(pair.masked for pair in self.pairs)
        return {
            "pairs": f"{len(self.pairs)}, with "
            + (f"up to {most} references, the best of which counts" if most > 1 else "1 reference"),
            "scorer": f"rouge-score {version('rouge-score')}, mean F1",
            "tokens": f"{self.tokens}: {_TOKENS[self.tokens]}",
            "style": f"{masked} Gigaword-style pairs, whose headlines are masked likewise",
            "intervals": f"95%, from {RESAMPLES} resamples of the pairs with seed {seed}",
        }

    def rows(self, headlines: Sequence[str], metrics: Sequence[str] = tuple(METRICS)) -> Array:
        """[pair, metric], from 0 to 100. A masked pair's headline is masked like its references."""
        scorer = RougeScorer(list(metrics), tokenizer=self)
        found = (
            scorer.score_multi([*map(style, pair.references or [""])], style(text))
            for pair, text in zip(self.pairs, headlines, strict=True)
            for style in [to_masked if pair.masked else str]
        )
        return np.array([[100 * row[name].fmeasure for name in metrics] for row in found])

    def length(self, text: str) -> int:
        """In `unit`s."""
        return len(text.split()) if self.unit == "words" else len("".join(text.split()))

    def lead(self, size: int | None = None) -> tuple[str, list[str]]:
        """A baseline's name and headlines: 8 words, or as many characters as score best."""
        if self.unit == "words":
            size = size or _LEAD_WORDS
            return f"lead-{size}", [" ".join(pair.original.split()[:size]) for pair in self.pairs]
        size = size or max(
            _LEAD_CHARACTERS, key=lambda size: self.rows(self.lead(size)[1], ["rouge1"]).mean()
        )
        return f"lead-{size} characters", [pair.original[:size] for pair in self.pairs]


def intervals(rows: Array, seed: int) -> Array:
    """[metric; mean, low, high]. Given two systems' difference, the intervals are paired."""
    draw = np.random.default_rng(seed)
    means = [rows[draw.integers(len(rows), size=len(rows))].mean(axis=0) for _ in range(RESAMPLES)]
    return np.vstack([rows.mean(axis=0), np.percentile(means, [2.5, 97.5], axis=0)]).T


def with_intervals(rows: Array, seed: int, sign: str = "") -> list[str]:
    """Each metric as text."""
    return [
        f"{mean:{sign}.2f} ({low:{sign}.2f} to {high:{sign}.2f})"
        for mean, low, high in intervals(rows, seed)
    ]


def report(
    scorer: Scorer, systems: Mapping[str, Sequence[str]], more: Mapping[str, str], seed: int
) -> str:
    """The settings, and a row for each system's headlines."""
    settings = [[name, value] for name, value in (scorer.settings(seed) | dict(more)).items()]
    rows = [
        [name, *with_intervals(scorer.rows(texts), seed), f"{fmean(map(scorer.length, texts)):.1f}"]
        for name, texts in systems.items()
    ]
    return f"{aligned(settings)}\n\n{aligned([['', *METRICS.values(), scorer.unit], *rows])}"
