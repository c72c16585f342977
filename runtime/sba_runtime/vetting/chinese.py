# ruff: noqa: RUF001
"""In Chinese, a negation, a hedge or an allegation must stay with its claim.

A cue is found by its characters, as parsers label few.
"""

import re
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..rendering import Draft
from ..spelling import fold_all
from .source import Tree

_NEGATION = r"""
    [尚并从均仍暂绝毫]?(?:
        (?<!不得)不(?![断少仅但过同久错管论止禁乏妨如时]|得不|动产)[是会能得再可要准应予存在]*
      | 没有? | 未(?!来|成年)[能曾]? | 无(?![论线锡数奈疑比限偿]|人机)[法需须意]? )
    | [并绝而]非 | 勿 | 难以
"""
_STOPPING = "拒绝|禁止|严禁|取消|停止|暂停|反对|避免|防止|放弃"
_HEDGE = """可能|或将|或许|也许|有望|恐将|疑似|(?<![模虚比])拟|打算|计划(?=[在于将])|筹划|酝酿|考虑
    |预计|是否|能否|涉嫌|疑因"""
_CONDITION = "如果|假如|一旦|[倘假]?若(?!干)|除非|只要|只有|要是|万一|如遇|的情况下|前提下"
_HEARSAY = """被指|被曝|被控|指控|指责|指称|怀疑|质疑|举报|爆料|投诉|控诉|反映(?=[，称])|发帖
    |据传|网传|援引|预测|预计(?=，)|编造|捏造|据称|声称|谎称|传闻|传言|流传|否认|驳斥"""
_REFUTAL = """不实|不属实|失实|谣言|谣传|辟谣|误传|误读|[没无]有?此事|假消息|子虚乌有
    |澄清|系伪造|否认(?=[，。])|[无有](?:任何|科学|事实)?[依根]据|未[经得获]到?证实"""
_NO_CLAIM, _CLAUSE, _SENTENCE = None, "，。；？！,;?!…", "。？！?!"
_CUES = [
    # What each governs: back to one of these marks, and on to one of those.
    (re.compile(f"{_NEGATION}|{_STOPPING}|{_HEDGE}", re.VERBOSE), _NO_CLAIM, _CLAUSE),
    (re.compile(f"{_CONDITION}|{_HEARSAY}", re.VERBOSE), _NO_CLAIM, _SENTENCE),
    (re.compile(_REFUTAL, re.VERBOSE), "", _SENTENCE),
    (re.compile("[？?]"), _CLAUSE, _NO_CLAIM),
]
_NUMERAL = re.compile("[二两三四五六七八九十百千万亿半]")
_PARTICLES = frozenset("的了着过地得在是和与及对将被把等也都就还")


class Cue(NamedTuple):
    """The places of a cue's words, and of the words that it governs."""

    words: range
    claim: list[int]


def find_cues(tree: Tree) -> list[Cue]:
    """Those that start or end where a word does."""
    text = "".join(tree.keys)
    owners = [place for place, key in enumerate(tree.keys) for _ in key]
    edges = {0, *accumulate(map(len, tree.keys))}
    cues = []
    for pattern, back_to, on_to in _CUES:
        for found in pattern.finditer(text):
            if found.start() in edges or found.end() in edges:
                words = range(owners[found.start()], owners[found.end() - 1] + 1)
                before = _content(tree, range(words.start - 1, -1, -1), back_to)
                after = _content(tree, range(words.stop, len(tree.keys)), on_to)
                cues.append(Cue(words, before + after))
    return cues


def _content(tree: Tree, places: range, ends: str | None) -> list[int]:
    if ends is None:
        return []
    found = []
    for place in places:
        if (key := tree.keys[place])[0] in ends:
            break
        if key[0].isalnum() and key not in _PARTICLES:
            found.append(place)
    return found


def chinese_fault(draft: Draft, tree: Tree, cues: list[Cue]) -> str | None:
    """Words are compared as text, since one that comes twice may stand for either place."""
    for word, place in zip(draft.words, draft.places, strict=True):
        if place is None and (
            _NUMERAL.search(word) or any(cue.search(word) for cue, *_ in _CUES[:-1])
        ):
            return "cue or number added"
    if _misreads_figure(draft.places, tree):
        return "figure changed"
    copied = set(fold_all(draft.words))
    for words, claim in cues:
        told = [place for place in claim if place in draft.places]
        if not all(tree.keys[place] in copied for place in words):
            # One word of a claim is a topic, unless it is the one that the cue stands before.
            if len(told) > 1 or (told and told[0] == words.stop):
                return "cue dropped"
        elif claim and words[0] in draft.places and copied.isdisjoint(map(tree.key, claim)):
            return "cue moved"
    return None


def _misreads_figure(places: list[int | None], tree: Tree) -> bool:
    """Whether "rose to 8" has become "rose 8", or 个 leads a figure to another noun."""
    for before, place in pairwise(places):
        if before is None or place is None or place == before + 1:
            continue
        if tree.keys[place][0].isdigit() and before == place - 2 and tree.key(place - 1) in "至到":
            return True
        counts = tree.keys[before] == "个" and tree.key(before - 1)[:1].isdigit()
        if counts and not before < place <= tree.heads[before - 1]:
            return True
    return False
