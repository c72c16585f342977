"""What holds for any text at all."""

import random
import unicodedata

import pytest

from helpers import any_text
from sba_runtime.spelling import fold


def letters(text):
    """What cleaning and a headline's capitals leave alone."""
    visible = (c for c in text if unicodedata.category(c) not in ("Cc", "Cf", "Cs"))
    joined = "".join("".join(visible).split())
    return unicodedata.normalize("NFKD", fold(unicodedata.normalize("NFKD", joined).upper()))


@pytest.mark.parametrize("seed", range(6))
def test_one_printable_result_whose_spans_point_at_the_source(summarizer, seed):
    draw = random.Random(seed)
    texts = [any_text(draw) for _ in range(120)]
    options = [{}, {"max_chars": 25}, {"num_hypotheses": 3, "copy_only": True}][seed % 3]
    headlines = summarizer.summarize_batch(texts, **options)
    assert sum(bool(headline.tokens) for headline in headlines) > 60
    for text, headline in zip(texts, headlines, strict=True):
        for each in headline.hypotheses:
            assert len(f"{each.text}.".encode().decode().splitlines()) == 1
            assert len(each.text) <= options.get("max_chars", 2000)
            for token in filter(lambda token: token.copied, each.tokens):
                start, end = token.span
                assert 0 <= start < end <= len(text)
                assert letters(text[start:end]) == letters(token.text)
