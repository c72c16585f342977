"""A negation, hedge or allegation must stay with the claim that it governs."""

from collections.abc import Iterator

from .cues import (
    CUES,
    MARKERS,
    NEGATORS,
    PLAIN_DENIALS,
    SYNONYMS,
    TRANSPARENT,
    Kind,
)
from .english import FUNCTION_WORDS, SAYING, forms, words
from .scopes import Qualifier
from .source import Overlay

_ASIDES = words("advcl relcl appos parataxis")
_REFUSALS = forms(
    """lose miss defeat stall stop collapse unchanged little few rarely hardly condemn criticize
    criticise protest ignore defy snub boycott object opposition quit withdraw drop"""
)
"""Words besides the cues that give a headline grounds for a "rejects" or a "fails"."""
_MAY_FOLLOW = words("if unless reportedly possible likely unlikely ?") | forms("report")


def claim_fault(headline: Overlay, found: list[Qualifier]) -> str | None:
    """The kind of qualifier that a headline drops, moves or makes up."""
    if _drops_governor(headline, found):
        return "governing word dropped"
    if not found:
        return "negation added" if _adds_negation(headline, found, []) else None
    tree = headline.tree
    governed = {place for each in found for place in each.claim}
    cues = {each.cue for each in found}
    facts = [
        index
        for index, place in enumerate(headline.origins)
        if place is not None
        and tree.is_verb(place)
        and place not in governed
        and place not in cues
        and tree.keys[place] not in SAYING
        and tree.keys[place] not in FUNCTION_WORDS
    ]
    negations = [each for each in found if each.kind is Kind.NEGATION]
    spent: set[int] = set()  # "did not deny" needs two negations.
    for each in found:
        states = _states(headline, each, facts)
        if states is None:
            continue
        markers = set(_markers(headline, each, states, facts))
        if each.kind is Kind.NEGATION:
            markers = set(sorted(markers - spent)[:1])
            spent |= markers
        else:
            for negation in negations:
                if each.cue in negation.claim:  # "no plans to"
                    markers.update(_markers(headline, negation, states, facts))
        if not markers:
            return f"{each.kind.value} dropped"
    moved = any(_denies_another(headline, each) for each in negations)
    return "negation added" if moved or _adds_negation(headline, negations, facts) else None


def _drops_governor(headline: Overlay, found: list[Qualifier]) -> bool:
    """No list of cues is complete: a clause needs the word above it, unless that is a safe one."""
    tree = headline.tree
    for key, verb in zip(headline.keys, headline.origins, strict=True):
        if key in FUNCTION_WORDS:
            continue
        if verb is None and key not in SAYING:
            return False  # It may stand for the governor.
        if verb is None or tree.labels[verb] not in ("xcomp", "ccomp"):
            continue
        governor = tree.heads[verb]
        if not (
            tree.keys[governor] in TRANSPARENT
            or governor in headline.origins
            or any(each.cue == governor for each in found)
        ):
            return True
    return False


def _states(headline: Overlay, qualifier: Qualifier, facts: list[int]) -> int | None:
    """Where the headline takes up a claim: its length if in other words, and None if nowhere."""
    tree = headline.tree
    content = [
        (index, place)
        for index, place in enumerate(headline.origins)
        if place is not None and headline.keys[index] not in FUNCTION_WORDS
    ]
    uses = [index for index, place in content if place in qualifier.claim]
    verbs = [index for index, place in content if index in uses and tree.is_verb(place)]
    if uses:
        return (verbs or uses)[0]
    before = zip(headline.keys[: facts[0] if facts else 0], headline.origins, strict=False)
    if any(
        place is None and key not in FUNCTION_WORDS and key not in SAYING for key, place in before
    ):
        content = [
            (index, place) for index, place in content if index < facts[0]
        ]  # Its main verb is its own.
    elif facts or any(
        place < qualifier.cue and tree.keys[place] in CUES and tree.is_verb(place)
        for _, place in content
    ):
        return None  # It has a verb of the source's, and so is about another clause.
    clause = {word for place in qualifier.claim for word in tree.below(place, but=_ASIDES)}
    inside = sum(place in clause for _, place in content)
    return len(headline.keys) if inside and 2 * inside >= len(content) else None


def _markers(
    headline: Overlay, qualifier: Qualifier, claim: int, facts: list[int]
) -> Iterator[int]:
    """The headline's words that qualify its word at `claim` as the source does."""
    tree, kind = headline.tree, qualifier.kind
    verb = headline.origins[claim] if claim < len(headline.keys) else None
    for index, (key, origin) in enumerate(zip(headline.keys, headline.origins, strict=True)):
        is_marker = key in MARKERS[kind] or f"{key} {headline.key(index + 1)}" in MARKERS[kind]
        if origin == qualifier.cue:  # "backs away" must keep its second word.
            pair = f"{tree.keys[origin]} {tree.key(origin + 1)}"
            is_marker = (
                pair not in CUES
                or headline.key(index + 1) == tree.key(origin + 1)
                or key in MARKERS[kind]
            )
        if kind is Kind.ALLEGATION:
            qualifies = is_marker or _attributes(headline, index)
        elif not is_marker or (
            kind is Kind.NEGATION and not _stands_for(headline, index, qualifier.cue)
        ):
            continue
        elif index < claim:
            qualifies = not any(index < fact < claim for fact in facts)
        elif index == claim:
            qualifies = key.endswith("n't")  # "isn't" is its own verb.
        else:
            qualifies = (
                verb is None
                or not tree.is_verb(verb)
                or (origin == qualifier.cue and origin > verb)  # "pays no dividend"
                or (kind is not Kind.NEGATION and key in _MAY_FOLLOW)
            )
        if qualifies:
            yield index


def _stands_for(headline: Overlay, index: int, cue: int) -> bool:
    key, origin, theirs = headline.keys[index], headline.origins[index], headline.tree.keys[cue]
    if key in PLAIN_DENIALS or origin == cue or (origin not in (None, cue - 1) and key in CUES):
        return True
    return any(key in group and theirs in group for group in SYNONYMS)


def _attributes(headline: Overlay, index: int) -> bool:
    """Whether a "says" follows someone who speaks in the source."""
    tree = headline.tree
    speaker = headline.origins[index - 1] if index else None
    if speaker is None or headline.keys[index] not in SAYING:
        return False
    verb = tree.keys[tree.heads[speaker]]
    return verb in SAYING or verb in MARKERS[Kind.ALLEGATION] or verb == "to"  # according to


def _denies_another(headline: Overlay, negation: Qualifier) -> bool:
    """Whether a "denies" has an object from a clause that the source's "denied" does not reach."""
    tree = headline.tree
    if negation.cue not in headline.origins or not tree.is_verb(negation.cue):
        return False
    index = headline.origins.index(negation.cue) + 1
    following = headline.origins[index] if index < len(headline.keys) else None
    if following is None or headline.keys[index] in FUNCTION_WORDS:
        return False
    other_clauses = tree.dependents(negation.cue, ("conj",))
    return any(
        following in tree.below(verb)[1:]
        for verb in other_clauses
        if tree.dependents(verb, ("ccomp", "dobj"))
    )


def _adds_negation(headline: Overlay, negations: list[Qualifier], facts: list[int]) -> bool:
    if PLAIN_DENIALS.isdisjoint(headline.keys):
        return False
    tree = headline.tree
    for index, key in enumerate(headline.keys):
        if key not in PLAIN_DENIALS:
            continue
        place = headline.origins[index]
        groundless = key in NEGATORS or _REFUSALS.isdisjoint(tree.keys)
        if place is None and not negations and groundless:
            return True
        negated = index + 1 + (headline.key(index + 1) in FUNCTION_WORDS)
        if negated in facts and (place is None or headline.origins[index + 1] != place + 1):
            return True
    return False
