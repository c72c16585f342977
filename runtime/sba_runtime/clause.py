"""Cut a clause out of a sentence, for when no hypothesis can be printed."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from .vetting import Vetter
from .vetting.cues import Kind
from .vetting.english import DAYS, SAYING, words
from .vetting.source import SUBJECTS, Tree

_ENOUGH_WORDS = 11
_LONGEST_SUBJECT = 8
_FEWEST_WORDS = 5
_CLAUSE_MARKS = frozenset(",;.?!\uff0c\uff1b。\uff1f\uff01")
_ARTICLES = words("a an the")
_LOOSE_MARKS = words(", ; : . - -- _ \u2013 \u2014")
_ASIDES = words("appos parataxis intj dep")
_TRIMMINGS = words("advcl relcl conj prep agent acl npadvmod advmod")
_DETAILS = words("amod compound nmod poss")


def cut_clause(vetter: Vetter, passes: Callable[[list[int]], bool]) -> list[int] | None:
    """The places of the main clause's words, less what a headline can do without.

    Whole branches of the tree go. Cuts that can harm the grammar are made only to meet a limit.
    """
    tree = vetter.tree
    root = _main_verb(vetter)
    kept = set(tree.below(root))
    needed = {root}
    for each in vetter.qualifiers:
        if root in each.claim or root == each.cue:
            for word in (each.cue, min(each.claim)):
                needed |= {word, *tree.above(word)}

    def drop(branch: int) -> bool:
        if branch not in kept or branch in needed:
            return False
        kept.difference_update(tree.below(branch))
        if tree.labels[branch] == "conj":
            kept.difference_update(tree.dependents(tree.heads[branch], ("cc", "preconj")))
        return True

    def after_each(branches: Iterable[int]) -> Iterator[list[int]]:
        return (_tidied(tree, kept) for branch in branches if drop(branch))

    for aside in _asides(tree, root):
        drop(aside)
    subject = [word for word in _tidied(tree, kept) if word < root]
    if len(subject) > _LONGEST_SUBJECT:
        for word in subject:
            if tree.labels[word] in ("relcl", "acl"):
                drop(word)
    best = None
    for places in chain([_tidied(tree, kept)], after_each(_from_the_end(tree, kept))):
        if passes(places):
            best = places
            if len(places) <= _ENOUGH_WORDS:
                break
    return best or next(filter(passes, after_each(_harsh_cuts(tree, root))), None)


def cut_at_marks(vetter: Vetter, passes: Callable[[list[int]], bool]) -> list[int] | None:
    """For any language: the opening words, up to the first mark after the main verb."""
    tree = vetter.tree
    root = next((word for word, head in enumerate(tree.heads) if word == head), 0)
    ends = [word for word, key in enumerate(tree.keys) if key in _CLAUSE_MARKS]
    starts = (list(range(end)) for end in ends if end > root and end >= _FEWEST_WORDS)
    return next(filter(passes, starts), None)


def cut_topic(vetter: Vetter, fits: Callable[[list[int]], bool]) -> list[int] | None:
    """The subject alone, which claims nothing: for a limit that no true clause meets."""
    tree = vetter.tree
    if not (subjects := tree.dependents(_main_verb(vetter), SUBJECTS)):
        return None
    name = sorted(tree.below(subjects[0], but=set(tree.labels) - {"compound"}))
    return next(filter(fits, (name[start:] for start in range(len(name)))), None)


def _main_verb(vetter: Vetter) -> int:
    """The root or, where it only says who spoke, the verb of what was said."""
    tree = vetter.tree
    roots = [place for place, head in enumerate(tree.heads) if head == place]
    root = max(roots, key=lambda place: len(tree.below(place)))
    alleged = {
        word for each in vetter.qualifiers if each.kind is Kind.ALLEGATION for word in each.claim
    }
    for verb in tree.dependents(root, ("ccomp",)) if tree.keys[root] in SAYING else ():
        subjects = [tree.keys[word] for word in tree.dependents(verb, SUBJECTS)]
        stands_alone = subjects and subjects[0] not in ("it", "he", "she", "they", "we", "i")
        if stands_alone and (verb < root or verb not in alleged):
            return root if verb in alleged and not _has_own_cue(vetter, verb) else verb
    return root


def _has_own_cue(vetter: Vetter, verb: int) -> bool:
    clause = vetter.tree.below(verb)
    return all(each.cue in clause for each in vetter.qualifiers if verb in each.claim)


def _asides(tree: Tree, root: int) -> Iterator[int]:
    """What is set off by marks, what comes before the subject, and the day of the week."""
    start = min(tree.dependents(root, SUBJECTS), default=0)
    for word in tree.below(root)[1:]:
        label, phrase = tree.labels[word], sorted(tree.below(word))
        set_off = tree.key(phrase[0] - 1) in _LOOSE_MARKS or tree.keys[phrase[0]] in _LOOSE_MARKS
        if label in _ASIDES:
            if set_off or "(" in (tree.key(phrase[0] - 1), tree.keys[phrase[0]]):
                yield word
        elif label in ("mark", "cc", *_TRIMMINGS) and word < start and tree.heads[word] == root:
            yield word
        elif label in _TRIMMINGS and label != "conj":
            is_day = tree.keys[phrase[-1]] in DAYS and tree.keys[phrase[0]] in ("on", *DAYS)
            if set_off or (is_day and len(phrase) <= 2):
                yield word


def _from_the_end(tree: Tree, kept: set[int]) -> Iterator[int]:
    """The smallest dispensable branch that holds the last word, again and again."""
    before = None
    while (last := _tidied(tree, kept)[-1:]) and last != before:
        before = last
        branches = (last[0], *tree.above(last[0]))
        for word in branches:
            if tree.labels[word] in _TRIMMINGS and not _completes(tree, word):
                if tree.heads[word] < word:
                    yield word
                break


def _harsh_cuts(tree: Tree, root: int) -> Iterator[int]:
    backwards = sorted(tree.below(root)[1:], reverse=True)
    trimmings = [word for word in backwards if tree.labels[word] in _TRIMMINGS | _ASIDES]
    yield from (word for word in backwards if tree.keys[word] in _ARTICLES)
    yield from (word for word in trimmings if not _completes(tree, word))
    yield from (word for word in backwards if tree.labels[word] == "amod")
    yield from trimmings
    yield from (word for word in reversed(backwards) if tree.labels[word] in _DETAILS)
    yield from (word for word in backwards if tree.labels[word] in ("ccomp", "xcomp", "dobj"))


def _completes(tree: Tree, word: int) -> bool:
    """Whether a phrase is what its head is about: "accused of theft", "a third of the vote"."""
    head = tree.heads[word]
    if tree.labels[word] == "conj":
        return tree.labels[head] in SUBJECTS or tree.key(tree.heads[head]) == "between"
    if tree.labels[word] not in ("prep", "agent"):
        return False
    takes_nothing_else = tree.is_verb(head) and not tree.dependents(head, ("dobj", "attr", "acomp"))
    first = word == min(tree.dependents(head, ("prep", "agent")), key=lambda link: link < head)
    return (
        tree.keys[word] in ("of", "between")
        or (word == head + 1 and tree.is_verb(head))
        or (takes_nothing_else and first)
    )


def _tidied(tree: Tree, kept: set[int]) -> list[int]:
    """In order, without a first article, and without marks that have nothing left to separate."""
    spoken = {place for place in kept if tree.keys[place] not in _LOOSE_MARKS}
    places = [
        place for place in sorted(kept) if place in spoken or {place - 1, place + 1} <= spoken
    ]
    return places[len(places) > 1 and tree.keys[places[0]] in _ARTICLES :]
