"""What the built-in model prints, under every control."""

import random
import re

import pytest

from cases import holds, read_cases
from helpers import NEWS, ROOT

CASES = read_cases(ROOT / "tests" / "faithful.jsonl")
SOURCES = [case["source"] for case in CASES]


@pytest.fixture(scope="module")
def headlines(summarizer):
    return summarizer.summarize_batch(SOURCES)


def test_nearly_all_cases_hold(headlines):
    failed = [h.text for case, h in zip(CASES, headlines, strict=True) if not holds(case, h.text)]
    assert len(failed) <= 0.02 * len(CASES), failed


def test_no_figure_and_no_name_is_new(headlines):
    for source, headline in zip(SOURCES, headlines, strict=True):
        own = [token.text for token in headline.tokens[1:] if not token.copied]
        assert source.isupper() or all(word == word.lower() for word in own)
        assert not re.search(r"\d", "".join(own))


def test_a_fallback_is_cut_from_the_source_and_says_so(summarizer):
    found = summarizer.summarize_batch(SOURCES, beam_size=1)
    cuts = [headline for headline in found if headline.fallback]
    assert 0 < len(cuts) < len(found) / 2
    for cut in cuts:
        spans = [token.span for token in cut.tokens]
        assert spans and spans == sorted(spans) and cut.score == 0


def test_a_limit_leaves_alone_what_fits(summarizer, headlines):
    limited = summarizer.summarize_batch(SOURCES, max_chars=55)
    pairs = list(zip(headlines, limited, strict=True))
    assert all(len(short.text) <= 55 for short in limited)
    kept = [
        free.text == short.text
        for free, short in pairs
        if len(free.text) <= 55 and not free.fallback
    ]
    assert len(kept) > 20 and all(kept)


def test_hypotheses_differ_and_are_ranked(summarizer):
    for text in NEWS:
        found = summarizer.summarize(text, num_hypotheses=4).hypotheses
        assert found[0].text == summarizer.summarize(text).text
        assert len({each.text for each in found}) == (1 if found[0].fallback else 4)
        assert [each.score for each in found] == sorted((h.score for h in found), reverse=True)


def test_copy_only(summarizer, headlines):
    assert not all(token.copied for headline in headlines for token in headline.tokens)
    for source, headline in zip(
        SOURCES, summarizer.summarize_batch(SOURCES, copy_only=True), strict=True
    ):
        assert headline.tokens
        assert all(source[slice(*t.span)].lower() == t.text.lower() for t in headline.tokens)


def test_a_banned_word_or_phrase_never_comes(summarizer, headlines):
    draw = random.Random(0)
    for source, headline in draw.sample(list(zip(SOURCES, headlines, strict=True)), 60):
        words = re.findall(r"\w+", headline.text)
        start = draw.randrange(len(words))
        banned = " ".join(words[start : start + draw.choice([1, 2])])
        text = summarizer.summarize(source, banned_words=[banned.upper()]).text
        assert not re.search(rf"\b{banned}\b", text, re.IGNORECASE)


def test_a_ban_holds_for_a_short_text_and_inside_a_compound(summarizer):
    assert "reopens" not in summarizer.summarize("Harbour reopens", banned_words=["reopens"]).text
    text = "Thousands joined an anti-war march through the capital on Saturday, police said."
    assert "war" not in summarizer.summarize(text, banned_words=iter(["war"])).text


def test_capitals_give_the_same_story(summarizer):
    for text in NEWS:
        usual, shouted = (summarizer.summarize(each).text for each in (text, text.upper()))
        assert shouted.isupper()
        assert len(set(shouted.split()) & set(usual.upper().split())) >= len(usual.split()) / 2


@pytest.mark.parametrize(
    "options", [{}, {"max_words": 2}, {"max_chars": 9}, {"copy_only": True, "num_hypotheses": 2}]
)
def test_any_jumble_of_words_gets_an_answer(summarizer, options):
    draw = random.Random(0)
    words = " ".join(SOURCES).split() + """not no ? : , ( ) - " said Had None if""".split() * 80
    texts = [" ".join(draw.choices(words, k=draw.choice([1, 2, 4, 9, 30]))) for _ in range(250)]
    for text, headline in zip(texts, summarizer.summarize_batch(texts, **options), strict=True):
        assert len(headline.text.split()) <= options.get("max_words", 99)
        assert len(headline.text) <= options.get("max_chars", 999)
        copied = [token for token in headline.tokens if token.copied]
        assert all(text[slice(*token.span)].lower() == token.text.lower() for token in copied)
