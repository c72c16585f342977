"""Bound what spaCy keeps of the words that it meets, which is otherwise all of them."""

from contextlib import ExitStack

from spacy.language import Language

_KEPT = 6000  # Strings, of which a word has two or three. The first that come are the commonest.
_PASSING = 2000


class WordStore:
    """Later words live in a memory zone, which is renewed when it is full. Not for two threads."""

    def __init__(self, nlp: Language) -> None:
        self._nlp = nlp
        self._strings = nlp.vocab.strings
        self._zone = ExitStack()
        self._full_at = len(self._strings) + _KEPT

    def make_room(self) -> None:
        """No `Doc` that was made before this call may be used after it."""
        if len(self._strings) >= self._full_at:
            self._zone.close()
            self._zone.enter_context(self._nlp.memory_zone())
            self._full_at = len(self._strings) + _PASSING
