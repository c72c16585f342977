"""ROUGE, computed as published Gigaword scores are."""

from collections.abc import Sequence
from statistics import fmean

from rouge_score.rouge_scorer import RougeScorer

from sba_runtime.errors import InputError
from sba_train.gigaword import to_masked
from sba_train.pairs import Pair

METRICS = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"}
METHOD = "rouge-score, Porter stemming, mean F1; the best reference where there are several"


def score(pairs: Sequence[Pair], headlines: Sequence[str]) -> dict[str, float]:
    """Each metric, from 0 to 100. A headline for a masked row is masked like its references."""
    letters = [c for pair in pairs for c in "".join(pair.references) if c.isalpha()]
    if sum(map(str.isascii, letters)) < len(letters) / 2:
        raise InputError(
            "rouge-score reads only the letters a to z, and these references use others"
        )
    scorer = RougeScorer(list(METRICS), use_stemmer=True)
    rows = [
        scorer.score_multi(pair.references or [""], to_masked(text) if pair.masked else text)
        for pair, text in zip(pairs, headlines, strict=True)
    ]
    return {
        label: 100 * fmean(row[name].fmeasure for row in rows) for name, label in METRICS.items()
    }
