"""Ids to a headline that reads as print, in the source's own spelling and spacing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from .headline import Token
from .sentence import Sentence
from .vocabulary import END, Vocabulary, fold, fold_all

# Quotes are compared in their folded, straight form.
_PAIRS = {"(": ")", "[": "]", "{": "}", "<": ">", "«": "»", '"': '"', "'": "'"}
_MARKS = frozenset([*_PAIRS, *_PAIRS.values()])
_HUGS_PREVIOUS = frozenset([*",.;:?!%", "...", "…", "'s", "'re", "'ve", "'ll", "'d", "'m", "n't"])
_SENTENCE_MARKS = frozenset([*".?!:—", "--"])
_NEVER_NAMES = frozenset(
    "a an the this that there it he she we you they his her its our their".split()
)


@dataclass(slots=True)
class _Piece:
    text: str
    place: int | None
    """Which source word it is."""
    opens: bool = False
    closes: bool = False


def render(
    ids: Sequence[int],
    sentence: Sentence,
    copy_ids: Sequence[int],
    vocabulary: Vocabulary,
    uses_spaces: bool,
) -> tuple[str, tuple[Token, ...]]:
    """The headline's text and tokens."""
    source = "".join(sentence.words)
    casing = str.lower if source.islower() else str.upper if source.isupper() else None
    pieces: list[_Piece] = []
    ids = _without_stutter(ids, copy_ids)
    for word, place in zip(ids, _places(ids, copy_ids), strict=True):
        if place is None:
            usual = vocabulary.outputs[word]
            text = casing(usual) if casing else usual
        else:
            text = sentence.words[place]
            if (
                pieces
                and not casing
                and text.istitle()
                and fold(pieces[-1].text) not in (*_SENTENCE_MARKS, *_PAIRS)
                and vocabulary.is_common(text)
                and _only_starts_sentence(sentence, place)
            ):
                text = text.lower()
        if pieces or text not in _HUGS_PREVIOUS:
            pieces.append(_Piece(text, place))
    if not _MARKS.isdisjoint(fold_all([*sentence.words, *(piece.text for piece in pieces)])):
        pieces = _pair_marks(list(_restore_apostrophes(pieces, sentence)), sentence)
    first = next((piece for piece in pieces if not piece.opens), None)
    if first and not casing and first.text.split("-")[0].islower():  # "iPhone" stays.
        first.text = first.text[0].title() + first.text[1:]
    return _join(pieces, sentence, uses_spaces)


def verbatim(sentence: Sentence) -> tuple[str, tuple[Token, ...]]:
    """The sentence itself."""
    pieces = [_Piece(word, place) for place, word in enumerate(sentence.words)]
    return _join(pieces, sentence, uses_spaces=True)


def _without_stutter(ids: Sequence[int], copy_ids: Sequence[int]) -> list[int]:
    """A word follows itself only if it does so in the source, as in "Bora Bora"."""
    return [
        word
        for before, word in pairwise([END, *ids])
        if word != before or (word, word) in pairwise(copy_ids)
    ]


def _places(ids: Sequence[int], copy_ids: Sequence[int]) -> list[int | None]:
    """Find each word in the source: if it is there twice, where its neighbours are the same."""
    places: list[int | None] = []
    for index, word in enumerate(ids):
        if (count := copy_ids.count(word)) < 2:
            places.append(copy_ids.index(word) if count else None)
            continue
        found = [place for place, candidate in enumerate(copy_ids) if candidate == word]
        before = places[-1] if places else None
        after = ids[index + 1 : index + 2]
        found = (
            [place for place in found if place - 1 == before]
            or [place for place in found if [*copy_ids[place + 1 : place + 2]] == [*after]]
            or found
        )
        places.append(found[0])
    return places


def _only_starts_sentence(sentence: Sentence, place: int) -> bool:
    """Whether a word's capital comes from its position, and not from being part of a name."""
    word, following = sentence.words[place], sentence.words[place + 1 : place + 2]
    before = sentence.words[place - 1] if place else "."
    opens_quote = fold(before) in _PAIRS and not sentence.spaced[place]
    if not (before in _SENTENCE_MARKS or opens_quote):
        return False
    if word.lower() in _NEVER_NAMES:
        return True
    # A singular subject with no article is a name: "Target said".
    plural = word.endswith("s") or word in ("People", "Police")
    bare_subject = sentence.labels[place].startswith("nsubj") and not plural
    return not bare_subject and not (following and following[0][0].isupper())


def _restore_apostrophes(pieces: list[_Piece], sentence: Sentence) -> Iterator[_Piece]:
    """Put the mark back in "the workers' union" where the model skipped it."""
    for piece, following in zip_longest(pieces, pieces[1:]):
        yield piece
        if piece.place is not None and following and following.place == piece.place + 2:
            mark = _Piece(sentence.words[piece.place + 1], piece.place + 1)
            if fold(mark.text) == "'" and sentence.labels[piece.place] == "poss":
                yield mark


def _pair_marks(pieces: list[_Piece], sentence: Sentence) -> list[_Piece]:
    """Match quotes and brackets, and drop those left alone or left empty."""
    kept: list[_Piece] = []
    waiting: list[_Piece] = []
    for piece in pieces:
        mark = fold(piece.text)
        if waiting and _PAIRS[fold(waiting[-1].text)] == mark:
            opener = waiting.pop()
            opener.opens = piece.closes = kept[-1] is not opener
            if not (opener.text + piece.text).isascii() and mark in "\"'":
                opener.text, piece.text = "“”" if mark == '"' else "\u2018\u2019"
        elif mark == "'" and kept and _is_possessive(kept[-1], piece, sentence):
            piece.closes = True
        elif mark in _PAIRS:
            waiting.append(piece)
        kept.append(piece)
    return [
        piece for piece in kept if piece.opens or piece.closes or fold(piece.text) not in _MARKS
    ]


def _is_possessive(owner: _Piece, mark: _Piece, sentence: Sentence) -> bool:
    attached = mark.place is not None and not sentence.spaced[mark.place]
    return attached and owner.text[-1] in "sS"


def _join(
    pieces: list[_Piece], sentence: Sentence, uses_spaces: bool
) -> tuple[str, tuple[Token, ...]]:
    parts = []
    for index, piece in enumerate(pieces):
        if index and _space_between(pieces[index - 1], piece, sentence, uses_spaces):
            parts.append(" ")
        parts.append(piece.text)
    tokens = (
        Token(piece.text, None if piece.place is None else sentence.spans[piece.place])
        for piece in pieces
    )
    return "".join(parts), tuple(tokens)


def _space_between(left: _Piece, right: _Piece, sentence: Sentence, uses_spaces: bool) -> bool:
    if left.opens or right.closes:
        return False
    if right.place is not None and left.place == right.place - 1:
        return sentence.spaced[right.place]
    return uses_spaces and fold(right.text) not in _HUGS_PREVIOUS
