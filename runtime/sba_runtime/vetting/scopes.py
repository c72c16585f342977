"""Find each negation, hedge and allegation in a sentence, and the words that it governs."""

from collections.abc import Iterator
from itertools import compress, count, takewhile
from typing import NamedTuple

from .cues import (
    CUES,
    ENDINGS,
    EVIDENCE,
    FIRST_WORDS,
    MODALS,
    NEGATORS,
    Cue,
    Kind,
    Reach,
)
from .english import PRONOUNS, SAYING, forms, words
from .source import SUBJECTS, Tree

_COMPLEMENTS = words("xcomp ccomp acomp attr oprd pcomp")
_CLAUSAL = words("xcomp ccomp acl pcomp")
_MODIFIERS = words("advmod amod aux neg mark det preconj compound acomp npadvmod")
_TOPIC_LINKS = words("of with for on over about into from against to")
_NOT_NEGATING = words("only just merely least")  # "not only"
_SCARCE = words("hardly scarcely scant insufficient little")
_OFFICIAL_ACTS = forms("arrest detain seize raid search sentence convict jail extradite")
_NOT_IN_A_SPEAKER = PRONOUNS | {"and", "but"}
_LONGEST_SPEAKER = 12
_LONGEST_LABEL = 4


class Qualifier(NamedTuple):
    """A cue in the source, and the words of the claim that it governs."""

    kind: Kind
    cue: int
    claim: set[int]


def qualifiers(tree: Tree) -> list[Qualifier]:
    """All that a sentence has."""
    found = [frame for frame in _frames(tree) if frame.claim]
    for place in compress(count(), map(FIRST_WORDS.__contains__, tree.keys)):
        key = tree.keys[place]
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
    if found and place == 0 and tree.keys[0] in NEGATORS:  # However long the subject is.
        stop = tree.keys.index(",") if "," in tree.keys else len(tree.keys)
        found += [verb for verb in _main_verbs(tree) if verb < stop]
    if Reach.SPEECH in cue.reach:
        found += (
            verb for verb in _reported(tree, place) if not _is_official_act(tree, place, verb)
        )
    if Reach.ALL in cue.reach:
        found += _main_verbs(tree)
    elif cue.reach & ~(Reach.HEAD | Reach.SPEECH):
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
            return [head] if head > place else []  # "a symptom, not the cause"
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
    if not commas or tree.labels[place] in ("amod", "dobj"):
        return []
    speaker = tree.keys[commas[-1] + 1 : place]
    if len(speaker) >= _LONGEST_SPEAKER or not _NOT_IN_A_SPEAKER.isdisjoint(speaker):
        return []
    return [verb for verb in range(commas[-1]) if tree.labels[verb] in ("ROOT", "ccomp")]


def _is_official_act(tree: Tree, cue: int, verb: int) -> bool:
    """When prosecutors say that customs officers seized something, they accuse no one."""
    return tree.keys[cue].startswith("prosecutor") and tree.keys[verb] in _OFFICIAL_ACTS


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
