"""What a headline may say, as tables that the step graph applies."""

from collections.abc import Sequence
from functools import lru_cache
from unicodedata import category

import numpy as np

from .features import Array, Arrays, Source
from .language import ENGLISH, Language
from .options import Options
from .sentence import MAX_WORDS, Sentence
from .spelling import fold
from .vocabulary import END, RARE_WORD, UNKNOWN, Vocabulary

# Words that join others. They may come twice, and may not come last.
_LINKS = frozenset(
    "a an the and or but to of for from with at by as into than that its their his whose".split()
)
NUMBER_WORDS = frozenset(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty
    ninety""".split()
)
UNITS = frozenset("dozen hundred thousand million billion trillion mln bln bn percent pct".split())
_QUANTITIES = NUMBER_WORDS.union(
    UNITS,
    """dozens hundreds thousands millions billions half twice double triple first second third
    fourth fifth sixth seventh eighth ninth tenth""".split(),
)
_CLOSING_MARKS = frozenset("\"')]>?!%»\uff1f\uff01\uff05")
_REPEATABLE = _CLOSING_MARKS | {"in", "on", "over", "'s"}  # May come twice, and last: "sworn in".
_NEVER_LAST = _LINKS.union(
    """after amid against despite during between among until toward towards without if because
    is are was were be been has have had would could should might not won't can't possibly
    probably hardly almost allegedly reportedly""".split()
)
_NOT_PLAIN = _NEVER_LAST | _REPEATABLE | {RARE_WORD}
_FORBIDDEN = (0, 0, 0)


class Rules:
    """Builds each sentence's tables over its ids: the output words, then the source's places."""

    def __init__(self, vocabulary: Vocabulary, language: Language = ENGLISH) -> None:
        self._language = language
        rows = [
            _FORBIDDEN
            if index in (END, UNKNOWN) or _must_be_copied(word, language)
            else _limits(word, 1, language)
            for index, word in enumerate(vocabulary.outputs)
        ]
        self._limits = np.array(rows + [_FORBIDDEN] * MAX_WORDS, np.float32).T[:, None].copy()
        self._outputs = vocabulary.outputs
        self._own_words = lru_cache(maxsize=8)(self._without_struck)

    def tables(
        self, sentences: Sequence[Sentence], sources: Sequence[Source], options: Options
    ) -> Arrays:
        """The `_limits` of each id. The step counts each hypothesis's `quotas` down."""
        limits = self._own_words(options).repeat(len(sources), axis=1)
        quotas, chars, may_end = (table.data for table in limits.reshape(3, -1))
        for row, (sentence, source) in enumerate(zip(sentences, sources, strict=True)):
            first, ids = row * limits.shape[2], source.copy_ids
            counts = dict.fromkeys(ids, 0)
            for word, index in zip(sentence.words, ids, strict=True):
                counts[index] = count = counts[index] + 1
                if count > 1 or not quotas[first + index]:  # Else it has its limits already.
                    at = first + index
                    quotas[at], chars[at], may_end[at] = _limits(word, count, self._language)
            if options.copy_only or options.banned_words:
                for word, index in zip(sentence.words, ids, strict=True):
                    if options.bans(word):
                        quotas[first + index] = 0
                    elif options.copy_only:
                        quotas[first + index] = min(quotas[first + index], counts[index])
        return {
            "quotas": limits[0, :, None].repeat(options.beam_size, axis=1),
            "word_chars": limits[1, :, None],
            "may_end": limits[2],
        }

    def _without_struck(self, options: Options) -> Array:
        """The limits before any source is known."""
        limits = self._limits.copy()
        struck = [options.copy_only or options.bans(word) for word in self._outputs]
        limits[0, 0, np.flatnonzero(struck)] = 0
        return limits


def _must_be_copied(word: str, language: Language) -> bool:
    """Names and quantities: a headline may have them only if its source does."""
    if word != word.lower() or word.isnumeric():
        return True
    return language.is_english and not _QUANTITIES.isdisjoint(word.split("-"))


@lru_cache(maxsize=2048)
def _limits(word: str, in_source: int, language: Language) -> tuple[int, int, int]:
    """How often a word may come, its characters with a space, and whether it may come last."""
    chars, english = len(word) + language.uses_spaces, language.is_english
    if word.isalnum() and word.lower() not in _NOT_PLAIN:
        return in_source, chars, True
    key = fold(word)
    if key == RARE_WORD:
        return _FORBIDDEN
    is_link = english and (key in _LINKS or key in _REPEATABLE)
    repeats = is_link or not (key[-1].isalnum() or _ends_on_word(key))
    return max(in_source, 2) if repeats else in_source, chars, not dangles(key, english)


def dangles(key: str, english: bool = True) -> bool:
    """Whether a headline cannot end on this folded word."""
    if key[-1].isalnum():
        return english and key in _NEVER_LAST
    closes = key in _CLOSING_MARKS or (len(key) == 1 and category(key) in ("Pe", "Pf"))
    return not (closes or _ends_on_word(key))


def _ends_on_word(key: str) -> bool:
    """As "u.s." and "5%" do, and "anti-" does not."""
    return not key.endswith("-") and any(map(str.isalnum, key))
