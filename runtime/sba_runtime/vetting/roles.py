"""Who did what: a verb must keep its subject and its voice, and a name its parts."""

import re
from itertools import pairwise

from .english import (
    AUXILIARIES,
    FUNCTION_WORDS,
    NAME_ENDS,
    NAME_STARTS,
    PRONOUNS,
    SAYING,
    TITLES,
    forms,
    is_past,
)
from .source import SUBJECTS, Overlay, Tree

_STANDS_FOR_OWNER = forms(
    """government administration authority official leader ministry minister board management
    company firm group unit division team side share stock price index number hundred thousand
    million dozen score most many some all member majority state city town nation country
    parliament lawmaker force troop army military economy market pair series total"""
)
"""Subjects that a headline may leave out: "Acme falls" for "Shares of Acme fell"."""
_EMBEDDED = ("xcomp", "pcomp", "advcl", "acl")
_LIGHT = forms(
    """have get give take make do hold build sign launch carry conduct provide create set reach open
    start begin pay impose introduce use offer establish form adopt commit send receive win see
    include involve cause bring achieve secure suffer express announce negotiate face"""
)
"""Verbs that add little to their object: "urges talks" for "urged them to hold talks"."""
_PLURAL = re.compile(r"[a-z]+[^suiw]s(?<!ics)")
_NEITHER_VERB_NOR_OBJECT = frozenset({"compound", "amod", "prep", "pobj", "nsubj", "aux"})
_TURNING = ("off", "out", "away", "down", "back")


def role_fault(headline: Overlay) -> str | None:
    """What is wrong with the first verb or name that differs from the source's."""
    tree = headline.tree
    for index, place in enumerate(headline.origins):
        if place is None or not index or tree.labels[place] in _NEITHER_VERB_NOR_OBJECT:
            continue
        if tree.labels[place] == "dobj" and _skips_verb(headline, index, place):
            return "verb dropped"
        if not tree.is_verb(place):
            continue
        key = headline.keys[index]
        if key not in SAYING and (fault := _verb(headline, index)):
            return fault
    return "name changed" if _changes_name(headline) else None


def _verb(headline: Overlay, index: int) -> str | None:
    tree, key, verb = headline.tree, headline.keys[index], headline.origins[index]
    assert verb is not None
    earlier = (place for place in headline.origins[:index] if place is not None)
    before = {tree.keys[place] for place in earlier} - FUNCTION_WORDS

    def precedes(head: int) -> bool:
        return not before.isdisjoint(tree.keys[place] for place in tree.below(head))

    particles = [tree.keys[word] for word in tree.dependents(verb, ("prt",))]
    if any(word in _TURNING and word not in headline.keys for word in particles):
        return "particle dropped"  # "backs" for "backed off".
    objects = tree.dependents(verb, ("dobj",))
    if objects and is_past(key):
        if precedes(objects[0]):
            return None  # "Chief arrested" for "Police arrested the chief".
        if headline.key(index + 1) in FUNCTION_WORDS | {""} and set(
            tree.below(objects[0], but=("prep",))
        ).isdisjoint(headline.origins):
            return "voice changed"  # "Police arrested after raid".
    if objects and key == tree.keys[verb] and _takes_other_object(headline, index, objects[0]):
        return "object changed"
    subject = _subject(tree, verb)
    is_finite = (
        key == tree.keys[verb] or key.endswith("s") or headline.keys[index - 1].endswith("s")
    )
    if subject is None or not is_finite:
        return None  # The word may be a noun here.
    if tree.labels[subject] == "nsubjpass" and key != tree.keys[verb] and key.endswith("s"):
        return "voice changed" if headline.origins[index - 1] == subject else None
    is_plural = _PLURAL.fullmatch(tree.words[subject][1:]) and tree.labels[subject] == "nsubj"
    is_common = tree.words[subject].islower() or (subject == 0 and tree.dependents(0, ("prep",)))
    if (
        is_plural
        and is_common
        and subject in headline.origins
        and key.endswith("s")
        and key != tree.keys[verb]
    ):
        return "wrong verb form"  # "Regulators clears".
    if _may_be_named_elsewhere(tree, subject):
        return None
    if tree.keys[subject] in before:
        return None
    if not precedes(subject):
        reworded = any(
            origin is None and word not in FUNCTION_WORDS
            for word, origin in zip(headline.keys[:index], headline.origins, strict=False)
        )
        phrase = (tree.keys[place] for place in sorted(tree.below(subject)))
        initials = "".join(word[0] for word in phrase if word not in FUNCTION_WORDS)
        words = (word.replace(".", "") for word in headline.keys[:index])
        abbreviated = any(len(word) > 1 and word in initials for word in words)  # "EU"
        return None if reworded or abbreviated else "subject changed"
    own = tree.below(subject, but=("poss", "prep", "relcl", "acl", "amod", "det"))
    if tree.keys[subject] in _STANDS_FOR_OWNER or (subject and not tree.words[subject].islower()):
        return None
    # "Senator arrested" for "The senator's son was arrested".
    return "subject changed" if before.isdisjoint(tree.keys[place] for place in own) else None


def _takes_other_object(headline: Overlay, index: int, own: int) -> bool:
    """Whether it has "spend rail links" for "spend millions on rail links"."""
    tree = headline.tree
    following = headline.origins[index + 1] if index + 1 < len(headline.keys) else None
    if following is None or own in headline.origins or following < own:
        return False
    links = (
        tree.keys[word]
        for word in tree.above(following)
        if word > own and tree.labels[word] == "prep"
    )
    return headline.keys[index + 1] not in FUNCTION_WORDS and any(
        link not in ("of", "for") and link not in headline.keys for link in links
    )


def _skips_verb(headline: Overlay, index: int, target: int) -> bool:
    """Whether it has "calls for terrorism" for "called on nations to fight terrorism"."""
    tree = headline.tree
    verb = tree.heads[target]
    if verb in headline.origins or tree.keys[verb] in _LIGHT or tree.labels[verb] not in _EMBEDDED:
        return False
    phrase = tree.below(target)
    for key, origin in reversed(list(zip(headline.keys[:index], headline.origins, strict=False))):
        if key not in FUNCTION_WORDS and origin not in phrase:
            return origin in list(tree.above(verb))[:2]
    return False


def _subject(tree: Tree, verb: int) -> int | None:
    while not (subjects := tree.dependents(verb, SUBJECTS)):
        if tree.labels[verb] != "conj":
            return None
        verb = tree.heads[verb]
    return subjects[0] if subjects[0] < verb else None


def _may_be_named_elsewhere(tree: Tree, subject: int) -> bool:
    """Whether a subject is "it" or "the company", after an earlier name."""
    if tree.keys[subject] in PRONOUNS or tree.keys[subject] in AUXILIARIES:
        return True
    phrase = sorted(tree.below(subject, but=("prep", "relcl", "acl")))
    return phrase[0] > 0 and tree.keys[phrase[0]] in ("the", "its", "their", "this")


def _changes_name(headline: Overlay) -> bool:
    """Whether it joins halves of two names, or has "Korea" for "South Korea"."""
    tree = headline.tree

    def continues(place: int) -> bool:
        following = tree.words[place + 1 : place + 2]
        named = tree.words[place].istitle() and "".join(following).istitle()
        return named and tree.labels[place] == "compound" and following[0].lower() not in NAME_ENDS

    for before, place in pairwise([None, *headline.draft.places]):
        if place is None or before == place - 1 or not tree.words[place].istitle():
            continue
        if tree.key(place - 1) in NAME_STARTS and continues(place - 1):
            return True
        if before is not None and continues(before) and tree.keys[place] not in TITLES:
            name = tree.heads[before]
            if place not in tree.below(name) and place not in tree.above(before):
                return True
    return False
