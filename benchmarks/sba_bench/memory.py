"""Watch a `Summarizer`'s memory over a long life, in which every sentence brings new words."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice

import psutil

from sba_runtime import Summarizer

from .figures import Row
from .texts import with_new_words

_ROUND, _ALONE = 100, 10


def measure(summarizer: Summarizer, sentences: Sequence[str], count: int) -> Iterator[Row]:
    """Resident memory from the start, after 1,000 sentences, ten times as many, and so on.

    Of each hundred, ten are sent alone and the rest in two batches of random sizes.
    """
    texts, draw = with_new_words(sentences), random.Random(0)
    start = _own_bytes()
    done = 0
    for mark in [0, *(10**power for power in range(3, 12) if 10**power < count), count]:
        while some := list(islice(texts, min(_ROUND, mark - done))):
            for text in some[:_ALONE]:
                summarizer.summarize(text)
            cut = draw.randrange(_ALONE, _ROUND)
            summarizer.summarize_batch(some[_ALONE:cut])
            summarizer.summarize_batch(some[cut:])
            done += len(some)
        now = _own_bytes()
        yield {"lines": done, "memory_mb": now / 1e6, "growth_mb": (now - start) / 1e6}


def _own_bytes() -> int:
    """Linux drops the libraries' idle pages in a long run, which would hide growth."""
    memory = psutil.Process().memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))
