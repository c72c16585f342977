"""A negation, hedge or allegation must stay with the claim that it governs."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from .cues import (
    CUES,
    ENDINGS,
    EVIDENCE,
    FIRST_WORDS,
    MARKERS,
    MODALS,
    NEGATORS,
    PLAIN_DENIALS,
    SYNONYMS,
    TRANSPARENT,
    Cue,
    Kind,
    Reach,
)
from .english import FUNCTION_WORDS, PRONOUNS, SAYING, forms, words
from .source import SUBJECTS, Overlay, Tree

_COMPLEMENTS = words("xcomp ccomp acomp attr oprd pcomp")
_CLAUSAL = words("xcomp ccomp acl pcomp")
_ASIDES = words("advcl relcl appos parataxis")
_MODIFIERS = words("advmod amod aux neg mark det preconj compound acomp npadvmod")
_TOPIC_LINKS = words("of with for on over about into from against to")
_NOT_NEGATING = words("only just merely least")  # "not only"
_REFUSALS = forms(
    """lose miss defeat stall stop collapse unchanged little few rarely hardly condemn criticize
    criticise protest ignore defy snub boycott object opposition quit withdraw drop"""
)
"""Words besides the cues that give a headline grounds for a "rejects" or a "fails"."""
_SCARCE = words("hardly scarcely scant insufficient little")
_LONGEST_SPEAKER = 12
_LONGEST_LABEL = 4
_MAY_FOLLOW = words("if unless reportedly possible likely unlikely ?") | forms("report")


class Qualifier(NamedTuple):
    """A cue in the source, and the words of the claim that it governs."""

    kind: Kind
    cue: int
    claim: set[int]


def qualifiers(tree: Tree) -> list[Qualifier]:
    """All that a sentence has."""
    found = list(_frames(tree))
    for place, key in enumerate(tree.keys):
        if key not in FIRST_WORDS:
            continue
        pair = CUES.get(f"{key} {tree.key(place + 1)}")
        cue = pair or CUES.get(key)
        if cue and (claim := _claim(tree, place, cue, paired=pair is not None)):
            found.append(Qualifier(cue.kind, place, claim))
            head = tree.heads[place]
            is_object = tree.labels[place] in ("dobj", "nsubjpass") and key not in NEGATORS
            if is_object and tree.keys[head] in ENDINGS:
                found.append(Qualifier(Kind.NEGATION, head, {place, *claim}))
    return found


def _frames(tree: Tree) -> Iterator[Qualifier]:
    """What governs a whole sentence by its place: a question mark, "Had it ...", or "Mayor:"."""
    if tree.key(len(tree.keys) - 1) == "?":
        yield Qualifier(Kind.HEDGE, len(tree.keys) - 1, set(_main_verbs(tree)))
    elif tree.key(0) in ("had", "should", "were"):
        yield Qualifier(Kind.HEDGE, 0, set(_main_verbs(tree)))
    if ":" in tree.keys[1:_LONGEST_LABEL]:
        colon = tree.keys.index(":")
        if "(" not in tree.keys[:colon] and not tree.key(colon + 1)[:1].isdigit():
            verbs = {verb for verb in _main_verbs(tree) if verb > colon}
            yield Qualifier(Kind.ALLEGATION, colon - 1, verbs)


def _main_verbs(tree: Tree) -> list[int]:
    return [
        verb
        for verb, label in enumerate(tree.labels)
        if label in ("ROOT", "ccomp", "acl", "parataxis") and tree.keys[verb] not in SAYING
    ]


def _claim(tree: Tree, place: int, cue: Cue, *, paired: bool) -> set[int]:
    found: list[int] = []
    if Reach.HEAD in cue.reach:
        found += _modified(tree, place)
    if Reach.SPEECH in cue.reach:
        found += _reported(tree, place)
    if Reach.ALL in cue.reach:
        found += _main_verbs(tree)
    elif cue.reach not in (Reach.HEAD, Reach.SPEECH):
        found += _complements(tree, place, cue.reach, paired)
        found += _introduced(tree, place)
    found += [verb for word in found if not tree.is_verb(word) for verb in _introduced(tree, word)]
    claim: set[int] = set()
    while found:  # "not plan to sell or close" governs all three verbs.
        if (word := found.pop()) not in claim:
            claim.add(word)
            found += tree.dependents(word, _COMPLEMENTS)
            found += filter(lambda verb: _shares(tree, verb), tree.dependents(word, ("conj",)))
            if tree.labels[word] in ("dobj", "pobj", "attr", "nsubj", "nsubjpass"):
                found += tree.dependents(word, ("acl",))
    return claim if tree.keys[place].endswith("n't") else claim - {place}


def _introduced(tree: Tree, word: int) -> list[int]:
    """The verbs after "to" or "that", by word order: the parser often hangs them elsewhere."""
    if tree.key(word + 1) == "to" and tree.labels[word + 1] == "aux":
        return [tree.heads[word + 1]] if not tree.is_verb(word) or tree.keys[word] in CUES else []
    if tree.labels[word] == "nsubj" and tree.keys[word] in CUES:  # "Rumours spread that"
        return tree.dependents(tree.heads[word], ("ccomp",))
    if tree.keys[word] in EVIDENCE:  # "no evidence, police said, that"
        later = range(word, len(tree.keys))
        return [
            tree.heads[at] for at in later if tree.keys[at] == "that" and tree.labels[at] == "mark"
        ]
    if tree.key(word + 1) != "that" or tree.keys[word] not in CUES:
        return []
    clause = takewhile(lambda at: tree.keys[at] != ",", range(word + 2, len(tree.keys)))
    return [at for at in clause if tree.labels[at] in ("ccomp", "acl", "relcl")]


def _shares(tree: Tree, conjunct: int) -> bool:
    """Whether what governs a word also governs the word that is joined to it."""
    joined_by = [tree.keys[link] for link in tree.dependents(tree.heads[conjunct], ("cc",))]
    return "but" not in joined_by and not tree.dependents(conjunct, SUBJECTS | {"aux"})


def _modified(tree: Tree, place: int) -> list[int]:
    key, label, head = tree.keys[place], tree.labels[place], tree.heads[place]
    before, after = tree.key(place - 1), tree.key(place + 1)
    if key in MODALS:
        reported = after != "have" and any(tree.keys[verb] in SAYING for verb in tree.above(place))
        plain = (after == "not" and key in ("could", "would")) or (key == "would" and reported)
        month = before in ("in", "of", "since", "last", "next") or after[:1].isdigit()
        return [] if plain or month or (label != "aux" and not tree.is_verb(head)) else [head]
    if key in NEGATORS:
        if after in _NOT_NEGATING or (key == "no" and (after == "." or after[:1].isdigit())):
            return []
        if key == "not" and before in (",", "or") and not tree.is_verb(place + bool(after)):
            return [child for child in [head] if child > place]  # "a symptom, not the cause"
        if key.endswith("n't") and tree.is_verb(place):
            return [place]
    elif key in ("almost", "nearly"):
        return [head] if tree.is_verb(head) and after[:1].isalpha() and head == place + 1 else []
    elif key == "provided":
        return [head] if label in ("advcl", "prep") else []
    elif label not in _MODIFIERS:
        return []
    if label == "acomp":  # "the reports are false"
        return tree.dependents(head, SUBJECTS | {"ccomp"})
    found = [head]
    if key in ("if", "unless") and tree.labels[head] == "advcl" and before != "even":
        found.append(tree.heads[head])  # "will strike if talks fail"
    elif not tree.is_verb(head) and (key in NEGATORS or key in _SCARCE):
        # "found no evidence", "not all passengers survived", "at no point did she"
        verb = next(filter(tree.is_verb, tree.above(head)), None)
        if verb is not None and (place < verb or tree.labels[head] in ("dobj", "attr", "advmod")):
            found.append(verb)
    if key in NEGATORS and label in (*SUBJECTS, "dobj"):  # "none of the passengers"
        found += _topics(tree, place)
    elif key == "no":
        found += _topics(tree, head)  # "no sign of sabotage"
    return found


def _reported(tree: Tree, place: int) -> list[int]:
    """What is said by a cue, in a cue, or with a cue as the verb."""
    for word in (place, *tree.above(place)):
        if tree.keys[word] == "according":
            return [tree.heads[word]]
        if tree.labels[word] == "ccomp":
            break
        if tree.is_verb(word):
            if tree.labels[place] != "dobj" and (said := tree.dependents(word, ("ccomp",))):
                quoted = (at for at in range(min(said)) if tree.labels[at] == "ROOT")
                return [*said, *quoted]  # A quotation can have several sentences.
            break
    # The parser often misses that the last part of a sentence is only its attribution.
    commas = [at for at, key in enumerate(tree.keys[:place]) if key == ","]
    if (
        not commas
        or place - commas[-1] > _LONGEST_SPEAKER
        or tree.labels[place] in ("amod", "dobj")
    ):
        return []
    if not PRONOUNS.isdisjoint(tree.keys[commas[-1] : place]) or tree.key(commas[-1] + 1) in (
        "and",
        "but",
    ):
        return []
    return [verb for verb in range(commas[-1]) if tree.labels[verb] in ("ROOT", "ccomp")]


def _complements(tree: Tree, place: int, reach: Reach, paired: bool) -> list[int]:
    found = [
        verb
        for verb in tree.dependents(place, _CLAUSAL)
        if tree.labels[verb] != "acl" or tree.dependents(verb, ("aux", "mark"))
    ]
    links = tree.dependents(place, ("prep",))
    if paired:
        links.append(place + 1)
        links += tree.dependents(place + 1, ("prep",))
    for link in links:
        if paired or Reach.TOPIC in reach or tree.keys[link] in ("of", "from", "in", "about"):
            found += tree.dependents(link, ("pcomp",))
    if Reach.OBJECT in reach and (tree.is_verb(place) or tree.labels[place] == "prep"):
        is_accusing = Reach.TOPIC in reach and not paired  # The accused is no claim.
        found += tree.dependents(place, ("pobj",) if is_accusing else ("pobj", "dobj", "nsubjpass"))
    if Reach.TOPIC in reach:
        found += _topics(tree, place)
        found += [noun for link in links[-2:] if paired for noun in _objects(tree, link)]
    # The parser often hangs a verb on the wrong word.
    if tree.key(place + 1).endswith("ing") and (tree.is_verb(place) or tree.is_verb(place + 1)):
        found.append(place + 1)
    if tree.is_verb(place):
        for target in tree.dependents(place, ("dobj",)):  # "urged the city to act"
            found += tree.dependents(target, ("acl",)) + [
                verb
                for verb in tree.dependents(target, ("relcl",))
                if tree.key(verb - 1) == "to" and tree.keys[place] not in ENDINGS
            ]
    return found


def _objects(tree: Tree, link: int) -> list[int]:
    return tree.dependents(link, ("pobj", "pcomp"))


def _topics(tree: Tree, place: int) -> list[int]:
    links = (link for link in tree.dependents(place, ("prep",)) if tree.keys[link] in _TOPIC_LINKS)
    return [noun for link in links for noun in _objects(tree, link)]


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
    return "negation added" if _adds_negation(headline, negations, facts) else None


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
    if facts or any(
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
