"""The little English morphology that the checks need. The parser gives no tags and no lemmas."""

import re
from functools import lru_cache

_IRREGULAR_VERBS = """
    bear:bore:borne beat:beaten become:became begin:began:begun blow:blew:blown break:broke:broken
    bring:brought build:built buy:bought catch:caught choose:chose:chosen come:came deal:dealt
    draw:drew:drawn drive:drove:driven eat:ate:eaten fall:fell:fallen feel:felt fight:fought
    find:found flee:fled fly:flew:flown forbid:forbade:forbidden freeze:froze:frozen get:got:gotten
    give:gave:given go:went:gone:goes grow:grew:grown hear:heard hide:hid:hidden hold:held keep:kept
    know:knew:known lay:laid lead:led leave:left lend:lent lose:lost make:made mean:meant meet:met
    mislead:misled pay:paid rise:rose:risen run:ran say:said see:saw:seen seek:sought sell:sold
    send:sent shake:shook:shaken shoot:shot show:shown shrink:shrank:shrunk sink:sank:sunk
    slay:slew:slain slide:slid speak:spoke:spoken spend:spent stand:stood steal:stole:stolen
    strike:struck sweep:swept swing:swung take:took:taken tell:told think:thought throw:threw:thrown
    undergo:underwent:undergone uphold:upheld win:won withdraw:withdrew:withdrawn
    withhold:withheld write:wrote:written die:dying lie:lying
"""
_BASES = {
    form: base
    for base, *others in (verb.split(":") for verb in _IRREGULAR_VERBS.split())
    for form in others
}
_ENDING = re.compile(r"(?<=..)(?:ing|ed|(?<!s)s)$")
_LOOSE_END = re.compile(r"(?<=..)(?:e|(?<=(.))\1)$")
_STEM_LETTERS = 6  # Enough to tell words apart, and few enough to join "approve" and "approval".


def words(text: str) -> frozenset[str]:
    """A list of words."""
    return frozenset(text.split())


def forms(text: str) -> frozenset[str]:
    """A list of words with their inflections, and some that are no words and do no harm."""
    bases = words(text)
    found = {form for form, base in _BASES.items() if base in bases}
    for base in bases:
        short, doubled = base.removesuffix("e"), base + base[-1]
        plural = base + ("es" if base.endswith(("s", "sh", "ch", "x", "o")) else "s")
        found |= {base, plural, short + "ed", short + "ing", doubled + "ed", doubled + "ing"}
        found |= {base + "s", base + "ing"}
        if base.endswith("y"):
            found |= {base[:-1] + "ies", base[:-1] + "ied"}
    return frozenset(found)


@lru_cache(maxsize=4096)
def stem(key: str) -> str:
    """What the inflections of a folded word share. Figures and marks are their own stems."""
    if not key.isalpha():
        return key
    bare = _LOOSE_END.sub("", _BASES.get(key) or _ENDING.sub("", key))
    return bare.replace("y", "i")[:_STEM_LETTERS]


def is_past(key: str) -> bool:
    """Whether a verb is a past tense or a participle, which a headline reads as passive."""
    return key.endswith("ed") or key in _BASES or key in ("hit", "hurt", "cut", "set", "shut")


AUXILIARIES = words(
    """be is are was were been being am has have had do does did will would may might can could
    should must shall"""
)
PREPOSITIONS = words(
    """to of for from with at by as into than in on over after before about against amid among
    between during despite under until through toward towards near since without within"""
)
PRONOUNS = words("i we you he she it they me us him her them who which that this these those")
FUNCTION_WORDS = AUXILIARIES.union(
    PREPOSITIONS,
    PRONOUNS - {"us"},
    words("a an the and or but its their his 's , : ; . ' \" - -- ( ) ?"),
)
SAYING = forms("say tell report announce state add show confirm")
DAYS = words("monday tuesday wednesday thursday friday saturday sunday today yesterday")
TITLES = words(
    """president minister premier secretary chancellor governor mayor senator chief executive
    chairman director general leader king queen pope coach"""
)
NAME_STARTS = words("north south east west new san los las hong sri saudi united prime")
"""A name that starts with one of these is another without it."""
NAME_ENDS = DAYS | words("inc inc. corp corp. co co. ltd ltd. plc group holdings ag sa nv")
"""Capitalised words before which a name is already complete."""
