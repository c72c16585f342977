# ruff: noqa: RUF001
"""Languages other than English."""

import random

import pytest
import spacy

from helpers import run, sentence, train, write_pairs
from sba_runtime import Summarizer
from sba_runtime.cleaning import clean
from sba_runtime.features import encode
from sba_runtime.language import ENGLISH, Language
from sba_runtime.options import Options
from sba_runtime.parsing import Parser
from sba_runtime.rendering import Draft, Renderer
from sba_runtime.rules import Rules
from sba_runtime.sentence import Sentence
from sba_runtime.vetting import Vetter
from sba_runtime.vocabulary import SPECIAL_WORDS, Vocabulary

CHINESE, GERMAN = Language("zh", False, False), Language("de")
WORDS = Vocabulary([*SPECIAL_WORDS, "was", "million", "三"], [], [])


def untrained_pipeline(code):
    nlp = spacy.blank(code)
    nlp.add_pipe("parser").add_label("dep")
    nlp.initialize()
    return nlp


def chinese(text, heads=None, labels=None):
    words = text.split()
    count = len(words)
    return Sentence(
        words, [(0, 0)] * count, [False] * count, heads or [0] * count, labels or ["dep"] * count
    )


def invented(count, seed):
    draw = random.Random(seed)
    for _ in range(count):
        firm, goods = (
            draw.choice(["华远", "东岭", "海川", "金桥"]),
            draw.choice(["钢材", "粮食", "汽车"]),
        )
        figure = draw.randint(11, 99) / 10
        yield (
            f"记者获悉。{firm}公司昨天出售{figure}亿元{goods}，市场平稳。",
            f"{firm}公司出售{figure}亿元{goods}",
        )


@pytest.mark.parametrize(
    ("code", "expected"),
    [("en", ENGLISH), ("de", GERMAN), ("zh", CHINESE), ("hi", Language("hi", True, False))],
)
def test_the_parser_settles_the_language(code, expected):
    assert Parser(untrained_pipeline(code)).language == expected


def test_only_english_is_cut_to_its_lead():
    text = "BERLIN (dpa) - Die Feier beginnt in diesem Jahr am 3. Oktober in Bonn."
    (parsed,) = Parser(untrained_pipeline("de")).parse([text])
    assert "".join(parsed.words) == text.replace(" ", "")


def test_english_word_lists_apply_only_to_english():
    source = sentence("Er weiss was")
    english, german = (
        Rules(WORDS, language).tables([source], [encode(source, WORDS)], Options())
        for language in (ENGLISH, GERMAN)
    )
    assert (english["may_end"][0, 2], german["may_end"][0, 2]) == (0, 1)
    assert english["quotas"][0, 0, 3:5].tolist() == [0, 0]
    assert german["quotas"][0, 0, 3:5].tolist() == [1, 0]


def test_a_figure_is_one_word_with_its_scale():
    (parsed,) = Parser(untrained_pipeline("zh")).parse(["iPhone涨-3.5%到1,200万元"])
    assert parsed.words == ["iPhone", "涨", "-3.5%", "到", "1,200万", "元"]


def test_printing_adds_no_space_and_no_capital_and_pairs_the_marks():
    source = chinese("iphone 6 获 《 环球 》 “ 大奖 ”")
    source.spaced[1:3] = True, True
    printed = Renderer(WORDS, CHINESE).cut
    assert printed(range(9), source).text == "iphone 6获《环球》“大奖”"
    assert printed([0, 2, 3, 4, 7, 8], source).text == "iphone获环球大奖"


@pytest.mark.parametrize(
    ("places", "fault"),
    [
        ([0, 1, 2, 3], None),
        ([0, 6, 7, 8], None),
        ([0, 2, 3], "negation dropped"),
        ([0, 1, 6, 7], "negation moved"),
        ([0, 6, 5, 7], "figure changed"),
        ([0, 6, 4], "unfinished"),
    ],
)
def test_the_checks_that_need_no_word_list(places, fault):
    source = chinese(
        "公司 不 收购 工厂 ， 2020 亏损 30亿 元", [2] * 9, ["dep", "neg", *["dep"] * 7]
    )
    draft = Renderer(WORDS, CHINESE).cut(places, source)
    assert Vetter(source, CHINESE).fault(draft) == fault


@pytest.mark.parametrize(
    ("source", "headline", "fault"),
    [
        ("利润 为 - 3.5亿 元", "利润 为 3.5亿 元", "figure changed"),
        ("尚未 发现 奶粉 含有 毒素 ， 可以 销售", "奶粉 含有 毒素", "cue dropped"),
        ("尚未 发现 奶粉 含有 毒素 ， 可以 销售", "奶粉 可以 销售", None),
        ("尚未 发现 奶粉 含有 毒素 ， 可以 销售", "尚未 销售", "cue moved"),
        ("没 有 证据 显示 他 参与 诈骗", "有 证据 显示 他 参与 诈骗", "cue dropped"),
        ("经理 涉嫌 受贿 被 调查", "经理 受贿", "cue dropped"),
        ("工厂 倒闭 的 消息 不实", "工厂 倒闭", "cue dropped"),
        ("网友 举报 ， 教授 抄袭 论文", "教授 抄袭 论文", "cue dropped"),
        ("如果 成本 上涨 ， 面包 就 提价 。 销量 很 好", "面包 提价", "cue dropped"),
        ("如果 成本 上涨 ， 面包 就 提价 。 销量 很 好", "面包 销量 好", None),
        ("草莓 有 毒 ？", "草莓 有 毒", "cue dropped"),
        ("亏损 收窄 至 8亿 元", "亏损 收窄 8亿 元", "figure changed"),
        ("下调 2 个 百分点 ， 下 月 执行", "下调 2 个 月 执行", "figure changed"),
        ("销量 不断 上升 ， 未来 看好", "销量 上升", None),
    ],
)
def test_a_chinese_claim_keeps_its_cue(source, headline, fault):
    parsed = chinese(source)
    draft = Renderer(WORDS, CHINESE).cut(list(map(parsed.words.index, headline.split())), parsed)
    assert Vetter(parsed, CHINESE).fault(draft) == fault


def test_the_model_adds_no_chinese_negation():
    draft = Draft("公司未收购", ["公司", "未", "收购"], [0, None, 1])
    assert Vetter(chinese("公司 收购"), CHINESE).fault(draft) == "cue or number added"


def test_a_long_chinese_text_is_not_cut_at_its_only_space():
    assert len(clean("北京电 " + "会议决定降低税费。" * 200).text) == 1000


def test_a_banned_word_is_found_among_characters():
    assert Options(banned_words=["降息"]).bans("央行降息了")
    assert not Options(banned_words=["降息"]).bans("央行降准")


@pytest.mark.parametrize("pipeline", ["characters", "zh_core_web_sm"])
def test_chinese_trains_exports_and_runs(tmp_path, pipeline):
    if pipeline == "characters":
        untrained_pipeline("zh").to_disk(pipeline := tmp_path / "zh")
    elif not spacy.util.is_package(pipeline):
        pytest.skip(f"{pipeline} is not installed")
    pairs = write_pairs(tmp_path / "a.jsonl", invented(200, 0))
    train(pairs, "--parser", pipeline, "--out", tmp_path, "--max-steps", 150, "--batch-size", 16)
    assert run("sba-export", tmp_path / "best.pt").returncode == 0
    summarizer = Summarizer(tmp_path / "best.sba", "cpu")
    sources, targets = zip(*invented(20, 1), strict=True)
    assert tuple(headline.text for headline in summarizer.summarize_batch(sources)) == targets
    assert len(summarizer.summarize(sources[0], max_chars=9).text) <= 9
    assert len(summarizer.summarize(sources[0], max_words=3).tokens) <= 3
    assert summarizer.summarize(sources[0], max_chars=len(targets[0])).text == targets[0]
