"""Ids to a headline that reads as print, in the source's own spelling and spacing."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import NamedTuple

from .headline import Hypothesis, Token
from .language import ENGLISH, Language
from .sentence import Sentence
from .spelling import fold
from .vocabulary import END, Vocabulary

# Quotes are compared in their folded, straight form.
_PAIRS = {"(": ")", "[": "]", "{": "}", "<": ">", "«": "»", '"': '"', "'": "'"}
_PAIRS |= zip("„\uff08《〈【「『", '"\uff09》〉】」』', strict=True)
_MARKS = frozenset([*_PAIRS, *_PAIRS.values()])
_HUGS_PREVIOUS = frozenset([*",.;:?!%", "...", "…", "'s", "'re", "'ve", "'ll", "'d", "'m", "n't"])
_HUGS_PREVIOUS |= frozenset("\uff0c。、\uff1b\uff1a\uff1f\uff01")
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


class Draft(NamedTuple):
    """A headline that has not been checked yet."""

    text: str
    words: list[str]
    places: list[int | None]
    """Which source word each one is."""

    def hypothesis(self, score: float, sentence: Sentence) -> Hypothesis:
        """The draft as a caller sees it."""
        spans = [None if place is None else sentence.spans[place] for place in self.places]
        return Hypothesis(self.text, score, tuple(map(Token, self.words, spans)))


class Renderer:
    """Prints one model's words."""

    def __init__(self, vocabulary: Vocabulary, language: Language = ENGLISH) -> None:
        self.vocabulary = vocabulary
        self.language = language

    def render(self, ids: Sequence[int], sentence: Sentence, copy_ids: Sequence[int]) -> Draft:
        """What the model wrote."""
        ids = _without_stutter(ids, copy_ids)
        places = find_places(ids, copy_ids)
        if len(set(ids)) < len(ids):
            size = self.vocabulary.output_size
            spare = [word < size and ids.count(word) > copy_ids.count(word) for word in ids]
            _copy_once(places, spare)
        pieces = [
            _Piece(self.vocabulary.outputs[word] if place is None else sentence.words[place], place)
            for word, place in zip(ids, places, strict=True)
        ]
        if self.language.is_english and "conj" in sentence.labels:
            pieces = list(_separate_conjuncts(pieces, sentence, self.vocabulary))
        return self._print(pieces, sentence)

    def cut(self, places: Sequence[int], sentence: Sentence) -> Draft:
        """Some of the source's words."""
        return self._print([_Piece(sentence.words[place], place) for place in places], sentence)

    def _print(self, written: list[_Piece], sentence: Sentence) -> Draft:
        source, english = "".join(sentence.words), self.language.is_english
        casing: Callable[[str], str] | None = str  # A Latin word among characters stays as it is.
        if self.language.has_case:
            casing = str.lower if source.islower() else str.upper if source.isupper() else None
        pieces: list[_Piece] = []
        for piece in written:
            if piece.place is None:
                piece.text = casing(piece.text) if casing else piece.text
            elif (
                pieces
                and not casing
                and piece.text.istitle()
                and _only_starts_sentence(sentence, piece.place, english)
                and fold(pieces[-1].text) not in (*_SENTENCE_MARKS, *_PAIRS)
                and self.vocabulary.is_common(piece.text)
            ):
                piece.text = piece.text.lower()
            if pieces or piece.text not in _HUGS_PREVIOUS:
                pieces.append(piece)
        if not _MARKS.isdisjoint([*sentence.keys, *(piece.text for piece in pieces)]):
            pieces = list(_restore_apostrophes(pieces, sentence)) if english else pieces
            pieces = _pair_marks(pieces, sentence, english)
        first = next((piece for piece in pieces if not piece.opens), None)
        if first and not casing and first.text.split("-")[0].islower():  # "iPhone" stays.
            first.text = first.text[0].title() + first.text[1:]
        return _join(pieces, sentence, self.language.uses_spaces)


def verbatim(sentence: Sentence, language: Language = ENGLISH) -> Draft:
    """The sentence itself."""
    pieces = [_Piece(word, place) for place, word in enumerate(sentence.words)]
    return _join(pieces, sentence, language.uses_spaces)


def _without_stutter(ids: Sequence[int], copy_ids: Sequence[int]) -> list[int]:
    """A word follows itself only if it does so in the source, as in "Bora Bora"."""
    return [
        word
        for before, word in pairwise([END, *ids])
        if word != before or (word, word) in pairwise(copy_ids)
    ]


def find_places(ids: Sequence[Hashable], copy_ids: Sequence[Hashable]) -> list[int | None]:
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


def _copy_once(places: list[int | None], spare: list[bool]) -> None:
    """Of two uses of one source word, the one that follows its neighbour there is the copy."""
    for place in {place for place in places if place is not None and places.count(place) > 1}:
        uses = [index for index, each in enumerate(places) if each == place]
        copy = max(uses, key=lambda index: index > 0 and places[index - 1] == place - 1)
        for index in uses:
            if index != copy and spare[index]:
                places[index] = None


def _only_starts_sentence(sentence: Sentence, place: int, english: bool) -> bool:
    """Whether a word's capital comes from its position, and not from being part of a name."""
    word, following = sentence.words[place], sentence.words[place + 1 : place + 2]
    before = sentence.words[place - 1] if place else "."
    opens_quote = fold(before) in _PAIRS and not sentence.spaced[place]
    if not (before in _SENTENCE_MARKS or opens_quote):
        return False
    if english and word.lower() in _NEVER_NAMES:
        return True
    # A singular subject with no article is a name: "Target said".
    plural = english and (word.endswith("s") or word in ("People", "Police"))
    bare_subject = sentence.labels[place].startswith("nsubj") and not plural
    return not bare_subject and not (following and following[0][0].isupper())


def _separate_conjuncts(
    pieces: list[_Piece], sentence: Sentence, vocabulary: Vocabulary
) -> Iterator[_Piece]:
    """Put a comma into "Japan South Korea open talks", where the model skipped the "and"."""
    heads, labels = sentence.heads, sentence.labels
    for piece, following in zip_longest(pieces, pieces[1:]):
        yield piece
        if piece.place is None or following is None or following.place is None:
            continue
        word = following.place
        while labels[word] in ("compound", "amod") and heads[word] > word:
            word = heads[word]
        while labels[word] == "conj" and heads[word] < word:
            if (word := heads[word]) != piece.place or following.place <= word + 1:
                continue
            if not (piece.text.istitle() and vocabulary.is_common(piece.text)):  # Not "Chairman".
                yield _Piece(",", word + 1 if sentence.words[word + 1] == "," else None)


def _restore_apostrophes(pieces: list[_Piece], sentence: Sentence) -> Iterator[_Piece]:
    """Put the mark back in "the workers' union" where the model skipped it."""
    for piece, following in zip_longest(pieces, pieces[1:]):
        yield piece
        if piece.place is not None and following and following.place == piece.place + 2:
            mark = _Piece(sentence.words[piece.place + 1], piece.place + 1)
            if fold(mark.text) == "'" and sentence.labels[piece.place] == "poss":
                yield mark


def _pair_marks(pieces: list[_Piece], sentence: Sentence, english: bool) -> list[_Piece]:
    """Match quotes and brackets, and drop those left alone or left empty."""
    kept: list[_Piece] = []
    waiting: list[_Piece] = []
    for piece in pieces:
        mark = fold(piece.text)
        if waiting and _PAIRS[fold(waiting[-1].text)] == mark:
            opener = waiting.pop()
            opener.opens = piece.closes = kept[-1] is not opener
            if not (opener.text + piece.text).isascii() and fold(opener.text) in "\"'":
                opener.text, piece.text = "“”" if mark == '"' else "\u2018\u2019"
        elif english and mark == "'" and kept and _is_possessive(kept[-1], piece, sentence):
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


def _join(pieces: list[_Piece], sentence: Sentence, uses_spaces: bool) -> Draft:
    words = [piece.text for piece in pieces]
    parts = words[:1]
    for left, right in pairwise(pieces):
        parts += " " * _space_between(left, right, sentence, uses_spaces), right.text
    return Draft("".join(parts), words, [piece.place for piece in pieces])


def _space_between(left: _Piece, right: _Piece, sentence: Sentence, uses_spaces: bool) -> bool:
    if left.opens or right.closes:
        return False
    if right.place is not None and left.place == right.place - 1:
        # Without spaces, only "New York" or "iPhone 6" keeps one.
        return sentence.spaced[right.place] and (uses_spaces or _meet_in_latin(left, right))
    return uses_spaces and fold(right.text) not in _HUGS_PREVIOUS


def _meet_in_latin(left: _Piece, right: _Piece) -> bool:
    return (left.text[-1] + right.text[0]).isascii()
