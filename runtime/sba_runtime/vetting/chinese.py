# ruff: noqa: RUF001
"""In Chinese, a negation, a hedge or an allegation must stay with its claim.

A cue is found by its characters, as parsers label few, and governs the rest of its clause.
"""

import re
from itertools import accumulate
from typing import NamedTuple

from ..rendering import Draft
from .source import Tree

_NEGATION = r"""
    [尚并从均仍暂绝毫]?(?:
        (?<!不得)不(?![断少仅但过同久错管论止禁乏妨如时]|得不|动产)[是会能得再可要准应予存在]*
      | 没有? | 未(?!来|成年)[能曾]? | 无(?![论线锡数奈疑比限偿]|人机)[法需须意]? )
    | [并绝而]非 | 勿 | 难以
"""
_DENIAL = "否认|驳斥|拒绝|禁止|严禁|取消|停止|暂停|反对|避免|防止|放弃"
_HEDGE = "可能|或将|或许|也许|有望|恐将|疑似|(?<![模虚比])拟|打算|计划(?=[在于将])|预计"
_CONDITION = "如果|假如|一旦|若(?!干)|是否|能否"
_ALLEGATION = "涉嫌|被指|被曝|被控|指控|怀疑|据传|网传|据称|声称|谎称|传闻|传言"
_CUE = re.compile(f"{_NEGATION}|{_DENIAL}|{_HEDGE}|{_CONDITION}|{_ALLEGATION}", re.VERBOSE)
_REFUTES = re.compile("不实|不属实|谣言|谣传|辟谣|误传|假消息|子虚乌有")
"""These come after the claim, or in another clause."""
_NUMERAL = re.compile("[二两三四五六七八九十百千万亿半]")
_CLAUSE_ENDS = frozenset("，。；？！,;?!…")
_SENTENCE_ENDS = frozenset("。？！?!")
_PARTICLES = frozenset("的了着过地得在是和与及对将被把等也都就还")


class Cue(NamedTuple):
    """The places of a cue's words, and of the words that it governs."""

    words: range
    claim: list[int]


def find_cues(tree: Tree) -> list[Cue]:
    """In the order of the source."""
    text = "".join(tree.keys)
    owners = [place for place, key in enumerate(tree.keys) for _ in key]
    edges = {0, *accumulate(map(len, tree.keys))}
    cues = []
    for found in _CUE.finditer(text):
        if found.start() in edges or found.end() in edges:
            words = range(owners[found.start()], owners[found.end() - 1] + 1)
            cues.append(Cue(words, _content(tree, range(words.stop, len(tree.keys)), _CLAUSE_ENDS)))
    for found in _REFUTES.finditer(text):
        words = range(owners[found.start()], owners[found.end() - 1] + 1)
        before = _content(tree, range(words.start - 1, -1, -1), _SENTENCE_ENDS)
        after = _content(tree, range(words.stop, len(tree.keys)), _CLAUSE_ENDS)
        cues.append(Cue(words, before + after))
    return cues


def _content(tree: Tree, places: range, ends: frozenset[str]) -> list[int]:
    found = []
    for place in places:
        if (key := tree.keys[place]) in ends:
            break
        if key[0].isalnum() and key not in _PARTICLES:
            found.append(place)
    return found


def chinese_fault(draft: Draft, tree: Tree, cues: list[Cue]) -> str | None:
    """Words are compared as text, since one that comes twice may stand for either place."""
    for word, place in zip(draft.words, draft.places, strict=True):
        if place is None and (_CUE.search(word) or _REFUTES.search(word) or _NUMERAL.search(word)):
            return "cue or number added"
    copied = {tree.keys[place] for place in draft.places if place is not None}
    for words, claim in cues:
        told = [place for place in claim if place in draft.places]
        if not all(tree.keys[place] in copied for place in words):
            # One word of a claim is a topic, unless it is the one that the cue stands before.
            if len(told) > 1 or (told and told[0] == words.stop):
                return "cue dropped"
        elif claim and words[0] in draft.places and copied.isdisjoint(map(tree.key, claim)):
            return "cue moved"
    return None
