"""Words that a headline may use only with grounds in the source."""

import re

from .english import forms
from .source import Overlay

RISES = forms(
    """rise raise gain jump climb surge soar rally increase grow growth boost lift hike advance
    rebound up higher high double triple expand strengthen"""
)
FALLS = forms(
    """fall drop decline slip slide plunge tumble sink slump dip ease cut lower low down decrease
    shrink reduce slash plummet dive retreat weaken halve lose loss"""
)
_DEATHS = forms("kill die dead death slay")
_INJURIES = forms("injure injury wound hurt")
_ARRESTS = forms("arrest detain")
_WINS, _LOSSES = forms("win beat victory"), forms("lose loss")

CASUALTIES = {
    word: kind
    for kind, group in enumerate([_DEATHS, _INJURIES, _ARRESTS, forms("missing"), forms("rescue")])
    for word in group
}

_GRAVE = [
    (
        _DEATHS,
        """deadly fatal fatally fatality murder assassinate assassination massacre drown perish
        body lives toll execute execution behead homicide manslaughter gun funeral mourn
        away succumb killer""",
    ),
    (_INJURIES, "hospital casualty damage harm hit break sprain strain tear surgery shoot stab"),
    (_ARRESTS, "custody hold capture catch seize apprehend nab jail detention round bust charge"),
    (forms("murder"), "kill slay homicide death killer assassinate"),
    (forms("convict guilty"), "conviction sentence jail"),
    (forms("jail"), "prison sentence imprison custody bar"),
    (forms("resign quit"), "resignation step leave retire stand withdraw pull depart walk"),
    (forms("admit confess"), "acknowledge concede plead accept admission confession recognize"),
    (forms("fraud scandal"), "corruption bribery embezzle scam swindle defraud affair fraudulent"),
    (forms("sue"), "lawsuit suit court legal"),
]
"""Each group of words, and what else in a source gives grounds for them."""
_GROUNDS = {word: group | forms(others) for group, others in _GRAVE for word in group}

_TAKES_TITLE = forms("win")
_ROUND = re.compile(r"round$|(semi|quarter)-?finals?$|qualif|match$")

_OPPOSITES = [
    (RISES, FALLS),
    (forms("open reopen"), forms("close shut end finish")),
    (forms("buy acquire"), forms("sell")),
    (forms("profit"), forms("loss")),
    (_WINS, _LOSSES),
]
_CONTRARIES = [pair for one, other in _OPPOSITES for pair in ((one, other), (other, one))]


def sense_fault(headline: Overlay) -> str | None:
    """Whether a word of the model's own reports a grave event, or the source's opposite."""
    keys = headline.tree.keys
    for key, origin in zip(headline.keys, headline.origins, strict=True):
        if origin is not None:
            continue
        if key in _GROUNDS and _GROUNDS[key].isdisjoint(keys):
            return "event added"
        if key in _TAKES_TITLE and _names_round(keys) and not _names_round(headline.keys):
            return "event added"  # "wins Masters" for a second-round match there.
        for own, other in _CONTRARIES:
            if key in own and own.isdisjoint(keys) and not other.isdisjoint(keys):
                return "sense reversed"
    return None


def _names_round(keys: list[str]) -> bool:
    return any(_ROUND.match(key.rpartition("-")[2]) or _ROUND.match(key) for key in keys)
