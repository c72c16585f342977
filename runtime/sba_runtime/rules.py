"""What a headline may say, as tables that the step graph applies."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .features import Array, Arrays, Source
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
_CLOSING_MARKS = frozenset("\"')]>?!%»")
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

    def __init__(self, vocabulary: Vocabulary) -> None:
        rows = [
            _FORBIDDEN if index in (END, UNKNOWN) or _must_be_copied(word) else _limits(word)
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
                    quotas[at], chars[at], may_end[at] = _limits(word, count)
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


def _must_be_copied(word: str) -> bool:
    """Names and quantities: a headline may have them only if its source does."""
    return word != word.lower() or not _QUANTITIES.isdisjoint(word.split("-"))


@lru_cache(maxsize=8192)
def _limits(word: str, in_source: int = 1) -> tuple[int, int, int]:
    """How often a word may come, its characters with a space, and whether it may come last."""
    if word.isalnum() and word.lower() not in _NOT_PLAIN:
        return in_source, len(word) + 1, True
    key = fold(word)
    if key == RARE_WORD:
        return _FORBIDDEN
    may_end = not dangles(key)
    repeats = key in _LINKS or key in _REPEATABLE or not (may_end or key[-1].isalnum())
    quota = max(in_source, 2) if repeats else in_source
    return quota, len(word) + 1, may_end


def dangles(key: str) -> bool:
    """Whether a headline cannot end on this folded word."""
    if key[-1].isalnum():
        return key in _NEVER_LAST
    return key.endswith("-") or not (key in _CLOSING_MARKS or any(map(str.isalnum, key)))
