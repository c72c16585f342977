"""The front end: cleaning, words, trees and ids."""

import random
import unicodedata

import pytest

from helpers import NEWS, VOCABULARY
from sba_runtime.cleaning import MAX_CHARACTERS, clean
from sba_runtime.sentence import MAX_WORDS
from sba_runtime.spelling import fold_all
from sba_runtime.vocabulary import UNKNOWN


def test_a_plain_sentence_gets_its_tree(parser):
    (parsed,) = parser.parse(["The council approved a new budget."])
    assert parsed.heads == [1, 2, 2, 5, 5, 2, 2]
    assert parsed.labels == ["det", "nsubj", "ROOT", "det", "amod", "dobj", "punct"]


@pytest.mark.parametrize("casing", [str.lower, str.upper])
def test_the_parser_reads_any_casing(parser, casing):
    text = "Police in Lisbon arrested three men on Thursday."
    natural, recased = parser.parse([text, casing(text)])
    assert recased.heads == natural.heads


@pytest.mark.parametrize(
    "word",
    [
        "anti-war",
        "won't",
        "$4.2",
        "5%",
        "6-0",
        "u.s.",
        "U.S.-led",
        "10km",
        "and/or",
        "HK$5",
        "-3.5",
        "\u20133.2",
        "$ 4.2",
        "5 %",
        "500€",
        "₩500",
        "$.50",
        "<5%",
        "'90s",
        "C#",
        "we'll",
    ],
)
def test_what_prints_as_one_word_is_one_word(parser, word):
    assert parser.split(f"They said {word} twice") == ["They", "said", word, "twice"]


def test_a_joined_word_hangs_where_its_head_token_did(parser):
    (parsed,) = parser.parse(["Workers ended a two-week strike."])
    assert parsed.words[parsed.heads[parsed.words.index("two-week")]] == "strike"


def test_lookup_ignores_case_and_digits_but_copying_does_not():
    words = ["4.2", "CATS", "3.5", "Zorb", "4.2", "zorb", "Big"]
    ids = VOCABULARY.word_ids(words)
    assert ids == [6, 2, 6, UNKNOWN, 6, UNKNOWN, 5]
    assert VOCABULARY.copy_ids(fold_all(words), ids) == [5, 2, 7, 8, 5, 8, 11]


def test_spans_point_into_the_text_as_it_was_given(parser):
    text = "\ufeff  Cafe\u0301\u00a0\towners pro\u00adtest\u200b "
    (parsed,) = parser.parse([text])
    assert parsed.words == ["Café", "owners", "protest"]
    assert [text[start:end] for start, end in parsed.spans] == [
        "Cafe\u0301",
        "owners",
        "pro\u00adtest",
    ]


def test_any_text_gives_a_forest_over_its_own_characters(parser):
    draw = random.Random(0)
    pieces = [*NEWS[0].split(), *"-/$%.'\"(\t\u0301\u200b\u2028\ud800é中😀7", " ", " ", " "]
    texts = ["".join(draw.choices(pieces, k=draw.randrange(40))) for _ in range(150)]
    for text, parsed in zip(texts, parser.parse(texts), strict=True):
        assert [clean(text[start:end]).text for start, end in parsed.spans] == parsed.words
        for word in range(len(parsed.words)):
            for _ in parsed.words:
                word = parsed.heads[word]
            assert parsed.heads[word] == word


def test_decomposed_text_cleans_to_the_same():
    text = "Nguyễn met Müller in São Tomé and 서울"
    assert clean(unicodedata.normalize("NFD", text)).text == text


def test_long_texts_are_cut_at_a_word_and_say_so(parser):
    many, wide, huge = parser.parse(["so on " * 80, "extraordinarily " * 90, "!" * 2_000_000])
    assert len(many.words) == MAX_WORDS
    assert set(wide.words) == {"extraordinarily"}
    assert huge.spans[-1][1] <= MAX_CHARACTERS
    assert many.truncated and wide.truncated and huge.truncated
    assert not parser.parse([NEWS[0] + " " * 5000])[0].truncated


def test_a_terminals_colour_codes_are_no_words(parser):
    (parsed,) = parser.parse(["\x1b[01;31m\x1b[KOil\x1b[m\x1b[K rose"])
    assert (parsed.words, parsed.spans) == (["Oil", "rose"], [(11, 14), (21, 25)])


def test_quotes_and_dashes_never_hide_inside_a_word(parser):
    words = ["It", "is", '"', "dead", '"', "—", "a", "phrase", "--", "said", "he"]
    assert parser.split('It is "dead"—a phrase-- said he') == words


def test_joiners_stay_only_where_they_spell_something():
    assert clean("\u200d👩\u200d🎨 ar\u200dt").text == "👩\u200d🎨 art"
