"""A headline must be whole, and say nothing twice."""

from itertools import pairwise

from ..rules import dangles
from .english import AUXILIARIES, DAYS, FUNCTION_WORDS, NAME_ENDS, SAYING, TITLES, forms, words
from .source import Overlay

_CANNOT_OWN = words("i we you they me us him her them 's ' , : ;")
_TAKE_INFINITIVE = words("to may might could will would should must can")
_PREDICATES = words("acomp attr oprd neg aux auxpass")
_LEAD_UP = words("amod det predet aux auxpass neg mark cc preconj quantmod")
"""Labels of words that only prepare for a later one."""
_NEED_NO_OBJECT = forms(
    """win lose quit resign retire open reopen close end begin start resume strike attack fight
    leave visit meet return fall rise drop gain slip climb jump grow advance surrender vote agree
    apologize appeal launch expand recover survive escape"""
)


def form_fault(headline: Overlay) -> str | None:
    """What is wrong with a headline's form."""
    keys = headline.keys
    if not keys or dangles(keys[-1]) or _is_cut_short(headline) or _says_nothing(headline):
        return "unfinished"
    if all(
        place is None or key in FUNCTION_WORDS
        for key, place in zip(keys, headline.origins, strict=True)
    ):
        return "nothing of the source"
    # "US's" is fine, so this looks at the printed case.
    if "'s" in keys and any(
        owner in _CANNOT_OWN and mark == "'s"
        for owner, mark in zip(headline.draft.words, keys[1:], strict=False)
    ):
        return "no owner"
    if not _TAKE_INFINITIVE.isdisjoint(keys) and any(
        _lacks_infinitive(headline, index)
        for index, key in enumerate(keys)
        if key in _TAKE_INFINITIVE
    ):
        return "wrong verb form"
    return "repetition" if _repeats(headline) else None


def _says_nothing(headline: Overlay) -> bool:
    """Whether it has "minister says talks" for "the minister said that talks failed"."""
    if "says" not in headline.keys and "said" not in headline.keys:
        return False
    tree = headline.tree
    for index, (key, verb) in enumerate(zip(headline.keys, headline.origins, strict=True)):
        if key in ("says", "said") and verb is not None and "," not in headline.keys[:index]:
            said = zip(headline.keys[index + 1 :], headline.origins[index + 1 :], strict=True)
            return bool(tree.dependents(verb, ("ccomp",))) and not any(
                word not in FUNCTION_WORDS - AUXILIARIES
                and (place is None or tree.is_verb(place) or tree.labels[place] in _PREDICATES)
                for word, place in said
            )
    return False


def _repeats(headline: Overlay) -> bool:
    """A pair of words twice, or a name and then its ticker: "Acme ACM"."""
    keys, tree = headline.keys, headline.tree
    if "(" in tree.keys:
        for name, ticker in pairwise(headline.draft.places):
            if name is not None and ticker is not None and name + 1 < ticker <= name + 4:
                between = tree.keys[name + 1 : ticker]
                if between[0] == "(" and ")" not in between:
                    return True
    return len(set(pairwise(keys))) < len(keys) - 1


def _lacks_infinitive(headline: Overlay, index: int) -> bool:
    """Whether it has "may building" or "to closed", where the source does not."""
    place = headline.draft.places[index + 1] if index + 1 < len(headline.keys) else None
    if place is None or not headline.tree.is_verb(place):
        return False
    verb = headline.keys[index + 1]
    inflected = len(verb) > 5 and verb.endswith(("ing", "ed")) and not verb.endswith("eed")
    return inflected and headline.tree.key(place - 1) != headline.keys[index]


def _is_cut_short(headline: Overlay) -> bool:
    """Whether the source shows that the last word needs more after it."""
    tree, key, last = headline.tree, headline.keys[-1], headline.origins[-1]
    if key in SAYING and key.startswith("sa"):
        return "," not in headline.keys and ":" not in headline.keys
    if last is None:
        return key == "'s"
    if key == "'s":
        return tree.labels[tree.heads[last]] == "poss"
    if tree.is_verb(last):
        if len(headline.keys) > 1 and tree.keys[last] not in _NEED_NO_OBJECT:
            needed = tree.dependents(last, ("dobj", "xcomp", "attr", "acomp"))
            inflected = key == tree.keys[last] or key.endswith("s")
            return inflected and any(word not in headline.origins for word in needed)
        return False
    if tree.labels[last] in ("prep", "agent"):
        return bool(tree.children[last])
    head = tree.heads[last]
    if (
        key != tree.keys[last]
        or head <= last
        or head in headline.origins
        or tree.keys[head] in DAYS
    ):
        return False
    if tree.labels[last] == "nsubj":  # "to quit if talks"
        return any(
            tree.keys[mark] in ("if", "unless", "because") and mark in headline.origins
            for mark in tree.dependents(head, ("mark",))
        )
    if tree.labels[last] in ("compound", "nmod"):
        complete = key.split("-")[0] in TITLES or tree.key(last + 1) in NAME_ENDS
        return (
            head == last + 1
            and not complete
            and tree.words[last].islower() == tree.words[head].islower()
        )
    return tree.labels[last] in _LEAD_UP
