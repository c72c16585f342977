"""The English words that keep a sentence from stating a claim as fact."""

from enum import Enum, Flag, auto
from typing import NamedTuple

from .english import AUXILIARIES, SAYING, forms, words


class Kind(Enum):
    """What a cue does to the claim that it governs."""

    NEGATION = "negation"
    HEDGE = "hedge"
    INTENTION = "intention"
    ALLEGATION = "allegation"


class Reach(Flag):
    """Where in the tree that claim is."""

    HEAD = auto()
    """did *not* approve; an *alleged* plot"""
    CLAUSE = auto()
    """*refused* to sign; *accused* of stealing"""
    OBJECT = auto()
    """*rejected* the offer"""
    TOPIC = auto()
    """*charged* with fraud"""
    SPEECH = auto()
    """*prosecutors* said that; according to the *lawsuit*"""
    ALL = auto()
    """*in the event that* talks fail"""


class Cue(NamedTuple):
    """What a word or a pair of words does."""

    kind: Kind
    reach: Reach


NEGATORS = words(
    """not n't never no cannot neither none nobody nothing nowhere won't can't don't doesn't didn't
    isn't aren't wasn't weren't hasn't haven't hadn't couldn't wouldn't shouldn't mustn't ain't"""
)
MODALS = words("may might could should must would")
EVIDENCE = forms("evidence proof sign indication truth chance hope reason")
_HEAD, _CLAUSE, _OBJECT, _TOPIC, _SPEECH, _ALL = Reach
_ANY = _CLAUSE | _OBJECT | _TOPIC


def _phrases(verbs: str, particle: str) -> frozenset[str]:
    return frozenset(f"{verb} {particle}" for verb in forms(verbs))


_TABLE = {
    Kind.NEGATION: [
        (_HEAD, NEGATORS | words("false falsely untrue unfounded baseless wrongly unsuccessfully")),
        (_HEAD, words("hardly scarcely rarely seldom scant insufficient")),
        (_HEAD, frozenset(f"little {noun}" for noun in EVIDENCE)),
        (
            _CLAUSE,
            forms(
                """myth hoax misconception fail failure decline cease miss neglect stop struggle
                refrain"""
            ),
        ),
        (_CLAUSE, words("unable unwilling unlikely impossible reluctant powerless")),
        (_CLAUSE, frozenset({"yet to", "too early", "too soon", "too late"})),
        (
            _CLAUSE | _OBJECT,
            forms(
                """deny refuse reject dismiss dispute refute retract rebuff spurn veto block bar
                ban prohibit forbid prevent avert avoid foil thwart halt scrap abandon cancel
                shelve postpone delay suspend oppose resist overturn quash revoke withhold lack
                doubt discount downplay disprove debunk contradict"""
            )
            | _phrases("rule throw", "out")
            | _phrases("turn vote strike shoot play", "down")
            | _phrases("call put hold stave fend brush", "off"),
        ),
        (
            _ANY,
            forms("denial refusal rejection acquit exonerate")
            | _phrases("clear", "of")
            | _phrases("pull back", "out")
            | _phrases("walk back shy", "away")
            | _phrases("back", "off")
            | _phrases("back", "down")
            | _phrases("vote decide rule advise warn", "against")
            | {"without", "instead of", "rather than", "short of", "far from", "innocent of"},
        ),
    ],
    Kind.HEDGE: [
        (
            _HEAD,
            MODALS
            | words("if unless provided whether perhaps maybe possibly probably potentially"),
        ),
        (_HEAD, words("reportedly apparently seemingly possible potential probable apparent")),
        (_HEAD, words("almost nearly")),
        (_ALL, frozenset({"event that", "event of", "a drill", "a simulation"})),
        (_HEAD | _CLAUSE, words("likely rumored rumoured")),
        (_HEAD | _SPEECH, words("unconfirmed unverified")),
        (
            _CLAUSE,
            forms(
                """try attempt effort bid hope aim want wish offer appear seem
                believe think suggest hint signal speculate speculation rumor rumour ask push press
                lobby petition appeal need move motion bill look tip estimate"""
            )
            | {"poised", "ready", "willing", "close to", "said to", "running to", "race to"},
        ),
        (
            _CLAUSE | _OBJECT,
            forms(
                """consider mull weigh ponder contemplate explore eye discuss debate negotiate
                propose recommend urge demand request seek threaten expect predict forecast
                anticipate fear risk"""
            ),
        ),
        (
            _ANY,
            words("talks negotiations discussions possibility prospect chance brink verge")
            | forms("proposal threat")
            | _phrases("call push press hope brace", "for")
            | _phrases("call", "on")
            | _phrases("warn", "of"),
        ),
    ],
    Kind.INTENTION: [
        (_CLAUSE | _OBJECT, forms("plan intend")),
        (_CLAUSE, forms("promise pledge vow prepare") | {"scheduled", "due"}),
    ],
    Kind.ALLEGATION: [
        (_HEAD, words("allegedly supposedly purportedly")),
        (_HEAD | _ANY | _SPEECH, words("alleged")),
        (_HEAD | _ANY, words("suspected purported")),
        (_CLAUSE, forms("contend assert argue")),
        (_CLAUSE | _SPEECH, forms("claim")),
        (_ANY | _SPEECH, forms("allege")),
        (_ANY, forms("allegation accuse accusation suspicion charge indict sue blame")),
        (_ANY, forms("suspect") - {"suspected"} | {"trial for", "wanted for", "arrested for"}),
        (_CLAUSE | _OBJECT, forms("investigate probe")),
        (_SPEECH, frozenset({"court heard", "jury heard", "inquiry heard", "jurors were"})),
        (_SPEECH, forms("prosecutor lawsuit suit indictment complaint plaintiff accuser critic")),
    ],
}
CUES: dict[str, Cue] = {}
for _kind, _rows in _TABLE.items():
    for _reach, _cues in _rows:
        for _cue in _cues:
            CUES.setdefault(_cue, Cue(_kind, _reach))
FIRST_WORDS = frozenset(cue.split()[0] for cue in CUES)

ENDINGS = forms("drop withdraw end ditch kill defeat lose freeze reverse")
"""Negate an object that is itself a cue: "dropped plans to", but not "dropped a point"."""

SYNONYMS = [
    forms("postpone delay suspend halt shelve freeze put hold"),
    forms("scrap abandon cancel shelve drop withdraw ditch end call pull back halt"),
    forms("block bar ban prohibit forbid prevent stop veto"),
    forms("lose miss fail failure defeat"),
    forms("clear acquit exonerate"),
    forms("avert avoid"),
]
PLAIN_DENIALS = forms("deny reject refuse fail") | NEGATORS | {"without"}
"""These can stand for any negation. Another word must be the source's own, or its synonym."""
TRANSPARENT = (
    SAYING
    | AUXILIARIES
    | forms(
        """go come get make let help agree decide vote approve choose elect begin start continue
        keep manage remain set find reveal indicate note conclude rule declare acknowledge admit
        concede disclose learn discover know mean see warn insist stress write testify explain
        inform assure quote prove hear worry force order allow enable able cause lead use"""
    )
)
"""Words whose clause stays true without them."""


def _cues_of(kind: Kind) -> frozenset[str]:
    return frozenset(cue for cue, found in CUES.items() if found.kind is kind)


_HEDGES = _cues_of(Kind.HEDGE) - forms("move look press think estimate would") | forms(
    "plan warn nears face report unlikely ?"
)
MARKERS = {
    Kind.NEGATION: _cues_of(Kind.NEGATION) | ENDINGS | forms("clear nor against") | {"out of"},
    Kind.HEDGE: _HEDGES | {"seen"},
    Kind.INTENTION: _HEDGES | _cues_of(Kind.INTENTION) | words("to will would set"),
    Kind.ALLEGATION: (_cues_of(Kind.ALLEGATION) - forms("prosecutor plaintiff accuser critic"))
    | forms("arrest trial investigation inquiry reportedly")
    | {"held"},
}
"""What a headline can say in a cue's place."""
