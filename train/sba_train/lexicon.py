"""Choose a vocabulary from a corpus."""

from collections import Counter
from collections.abc import Iterable
from unicodedata import category

from sba_runtime.spelling import fold, lookup_key
from sba_runtime.vocabulary import RARE_WORD, SPECIAL_WORDS, Vocabulary

_PUNCTUATION = frozenset({"Po", "Pd", "Ps", "Pe", "Pi", "Pf"})


def build_vocabulary(
    pairs: Iterable[tuple[list[str], list[str], int]], labels: list[str], inputs: int, outputs: int
) -> Vocabulary:
    """Keep the most useful words of (source words, target words, style) rows.

    Output words are those that headlines of the main style use most where they cannot be copied.
    Words that no source has come last: they are mostly a desk's own codes and abbreviations.
    """
    read: Counter[str] = Counter()
    written: Counter[str] = Counter()
    uncopied: Counter[str] = Counter()
    spellings, in_headlines = _Spellings(), _Spellings()
    for source, target, style in pairs:
        source_keys, target_keys = list(map(lookup_key, source)), list(map(lookup_key, target))
        read.update(source_keys)
        written.update(target_keys)
        if style == 0:
            uncopied.update(set(target_keys).difference(source_keys))
        spellings.count(source)
        spellings.count(target)
        in_headlines.count(target)

    del read[RARE_WORD], written[RARE_WORD]
    candidates = sorted(
        filter(_may_be_generated, written),
        key=lambda key: (key not in read, -uncopied[key], -written[key]),
    )
    output_keys = candidates[: min(inputs, outputs) - len(SPECIAL_WORDS)]
    # Headlines have abbreviations of their own: their "PM" is not a time of day.
    capitals = {key: word for key, word in in_headlines.usual().items() if word.isupper()}
    usual = spellings.usual() | capitals
    printed = [*SPECIAL_WORDS, *(usual.get(key, key) for key in output_keys)]
    seen = read + written
    for key in output_keys:
        del seen[key]
    # Words seen once stay unknown, which teaches the model to copy words it does not know.
    rest = [key for key, count in seen.most_common(inputs - len(printed)) if count > 1]
    return Vocabulary(printed, rest, labels, [key for key in rest if usual.get(key, "").islower()])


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
