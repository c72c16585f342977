"""Choose a vocabulary from a corpus."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from unicodedata import category

from sba_runtime.spelling import fold, lookup_key
from sba_runtime.vocabulary import RARE_WORD, SPECIAL_WORDS, Vocabulary

_USES_OF_A_NEW_OUTPUT = 3
_PUNCTUATION = frozenset({"Po", "Pd", "Ps", "Pe", "Pi", "Pf"})


class WordCounts:
    """What a corpus of (source words, target words, style) rows shows of each key."""

    def __init__(
        self,
        pairs: Iterable[tuple[list[str], list[str], int]],
        allowed: Callable[[str], bool] = bool,
    ) -> None:
        self._allowed = allowed
        self.read: Counter[str] = Counter()
        self.written: Counter[str] = Counter()
        self.uncopied: Counter[str] = Counter()
        spellings, in_headlines = _Spellings(), _Spellings()
        key = lru_cache(maxsize=1 << 16)(lookup_key)
        for source, target, style in pairs:
            source_keys, target_keys = list(map(key, source)), list(map(key, target))
            self.read.update(source_keys)
            self.written.update(target_keys)
            if style == 0:
                self.uncopied.update(set(target_keys).difference(source_keys))
            spellings.count(source)
            spellings.count(target)
            in_headlines.count(target)
        del self.read[RARE_WORD], self.written[RARE_WORD]
        # Headlines have abbreviations of their own: their "PM" is not a time of day.
        capitals = {key: word for key, word in in_headlines.usual().items() if word.isupper()}
        self.usual = spellings.usual() | capitals

    def outputs(self, commonest: bool = False) -> list[str]:
        """The keys that a model may write, the most useful first.

        Those are the ones that headlines of the main style use most where they cannot be copied.
        Keys that no source has come last: they are mostly a desk's own codes and abbreviations.
        """
        keys = [key for key, _ in self.written.most_common()]
        if not commonest:
            keys.sort(key=lambda key: (key not in self.read, -self.uncopied[key]))
        return [key for key in keys if _may_be_generated(key) and self._allowed(key)]

    def inputs(self) -> list[str]:
        """The commonest first. Keys seen once stay unknown, which teaches copying unknown words."""
        return [key for key, count in (self.read + self.written).most_common() if count > 1]


def build_vocabulary(
    counts: WordCounts, labels: list[str], inputs: int, outputs: int, commonest: bool = False
) -> Vocabulary:
    """At most `inputs` words, `outputs` of which the model can write."""
    empty = Vocabulary(list(SPECIAL_WORDS), [], labels)
    return _grown(empty, counts, counts.outputs(commonest), inputs, outputs)


def extend_vocabulary(old: Vocabulary, counts: WordCounts, inputs: int, outputs: int) -> Vocabulary:
    """Every word of `old`, and new ones up to these sizes. Output words keep their ids."""
    useful = [key for key in counts.outputs() if counts.uncopied[key] >= _USES_OF_A_NEW_OUTPUT]
    return _grown(old, counts, useful, inputs, outputs)


def _grown(
    old: Vocabulary, counts: WordCounts, candidates: list[str], inputs: int, outputs: int
) -> Vocabulary:
    known, written = set(old.keys), set(old.keys[: old.output_size])
    room = inputs - len(old.keys)
    added: dict[str, str] = {}
    for key in candidates:
        if old.output_size + len(added) < outputs and key not in written:
            # In a corpus without case, only the old model knows whether its word is a name.
            may_be_name = key in known and key.islower() and not old.is_common(key)
            if key in known or room > 0:
                room -= key not in known
                added[key] = counts.usual.get(key, key.title() if may_be_name else key)
    fresh = [key for key in counts.inputs() if key not in known and key not in added][:room]
    rest = [key for key in old.inputs if key not in added] + fresh
    common = [key for key in old.common if key not in added]
    common += [key for key in fresh if counts.usual.get(key, "").islower()]
    return Vocabulary([*old.outputs, *added.values()], rest, old.labels, common)


def _may_be_generated(key: str) -> bool:
    """Words and single punctuation marks. Figures and symbols can only come from the source."""
    if any(map(str.isdigit, key)):
        return False
    return any(map(str.isalpha, key)) or (len(key) == 1 and category(key) in _PUNCTUATION)


class _Spellings:
    """Learns how words are cased in the middle of an ordinary sentence."""

    def __init__(self) -> None:
        self._alone: Counter[str] = Counter()
        self._in_names: Counter[str] = Counter()

    def count(self, words: list[str]) -> None:
        capitals = [word[0].isupper() for word in words]
        if not 0 < sum(capitals) <= sum(map(str.islower, words)):
            return  # Lower case, capitals or Title Case.
        for place, word in enumerate(words[1:], 1):
            in_name = capitals[place] and sum(capitals[place - 1 : place + 2]) > 1
            (self._in_names if in_name else self._alone)[word] += 1

    def usual(self) -> dict[str, str]:
        """By key. "Supreme Court" has little say on "court", but "Hong Kong" settles "Kong"."""
        votes = self._alone.copy()
        votes.update({word: count // 10 for word, count in self._in_names.items()})
        return {fold(word): word for word, _ in reversed(votes.most_common())}
