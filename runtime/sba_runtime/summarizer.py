"""The public way in."""

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, Unpack

from .errors import ClosedError, InputError, OptionError
from .gathering import Gatherer
from .headline import Headline
from .host import leaving_no_trace
from .limits import (
    MAX_THREADS,
    ComputeType,
    check_compute_type,
    check_count,
    check_device,
    read_ahead,
    refusal,
)
from .options import MoreOptions, Options

if TYPE_CHECKING:
    from .pipeline import Pipeline

_GATHERED = 32  # For each thread. More would gain little, and make the first in a batch wait.


class Loading(NamedTuple):
    """What settles a loaded model."""

    model: Path | None
    device: str
    threads: int
    compute_type: ComputeType


class Summarizer:
    """Writes a headline for a news sentence, or for an article from its lead.

    An instance is warm when it is made. Threads, event loops and forked processes may share it.

    Args:
        model: A folder that `sba-export` wrote; None for the built-in model.
        device: "cpu", "cuda", a card like "cuda:1", or "auto" for CUDA where it works.
        threads: The most threads that work at once, however many call. One text takes one.
        compute_type: "float16" halves the network's precision, which can only pay on a GPU.
        max_waiting: The most `asummarize` calls that may wait for their turn.

    Raises:
        ModelError: The bundle is missing, damaged, unsafe or from a newer release.
        DeviceError: The device cannot be used.
        OptionError: An argument is out of range.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        device: str = "auto",
        threads: int = 1,
        *,
        compute_type: ComputeType = "float32",
        max_waiting: int = 1024,
    ) -> None:
        if not isinstance(model, str | os.PathLike | None):
            raise OptionError(f"model must be a path or None, not {type(model).__name__}")
        check_device(device)
        check_compute_type(compute_type)
        check_count("threads", threads, MAX_THREADS)
        check_count("max_waiting", max_waiting)
        path = None if model is None else Path(model).absolute()
        loading = Loading(path, device, threads, compute_type)
        self._begin(loading, max_waiting, *_load(loading))

    def _begin(self, loading: Loading, max_waiting: int, pipeline: "Pipeline", device: str) -> None:
        self._recipe = loading, max_waiting, os.urandom(16)
        self._device = device
        gatherer = Gatherer(pipeline.run, _GATHERED * loading.threads, max_waiting)
        self._parts: tuple[Pipeline, Gatherer] | None = pipeline, gatherer

    @property
    def device(self) -> str:
        """Where the network really runs: "cpu", "cuda", or the card that was named."""
        return self._device

    def summarize(
        self,
        text: str,
        beam_size: int = Options.beam_size,
        max_words: int | None = None,
        max_chars: int | None = None,
        **more: Unpack[MoreOptions],
    ) -> Headline:
        """The headline for one text. A blank text gives a blank headline.

        Raises:
            InputError: The text is no `str`, or is past the limit on its size.
        """
        pipeline, _ = self._open_parts()
        options = Options(beam_size, max_words, max_chars, **more)
        return pipeline.run([_accepted(text)], options)[0]

    async def asummarize(
        self,
        text: str,
        beam_size: int = Options.beam_size,
        max_words: int | None = None,
        max_chars: int | None = None,
        **more: Unpack[MoreOptions],
    ) -> Headline:
        """As `summarize`, off the event loop. Calls that wait at the same time share a batch.

        Raises:
            BusyError: `max_waiting` calls are waiting already.
        """
        import asyncio  # The caller has imported it; a program without a loop need not.

        _, gatherer = self._open_parts()
        options = Options(beam_size, max_words, max_chars, **more)
        return await asyncio.wrap_future(gatherer.submit(_accepted(text), options))

    def summarize_batch(
        self,
        texts: Iterable[str],
        beam_size: int = Options.beam_size,
        max_words: int | None = None,
        max_chars: int | None = None,
        **more: Unpack[MoreOptions],
    ) -> list[Headline]:
        """A headline for each text, in order. One past the size limit is blank, with an `error`."""
        pipeline, _ = self._open_parts()
        options = Options(beam_size, max_words, max_chars, **more)
        return list(pipeline.stream(_as_texts(texts), options))

    def summarize_iter(
        self,
        texts: Iterable[str],
        beam_size: int = Options.beam_size,
        max_words: int | None = None,
        max_chars: int | None = None,
        **more: Unpack[MoreOptions],
    ) -> Iterator[Headline]:
        """As `summarize_batch`, but lazy: it reads at most 512 texts ahead."""
        self._open_parts()
        options = Options(beam_size, max_words, max_chars, **more)
        chunks = read_ahead(_as_texts(texts))
        return (each for chunk in chunks for each in self._open_parts()[0].run(chunk, options))

    def close(self) -> None:
        """Answer the calls that were accepted, and free the model. Later ones raise an error."""
        parts, self._parts = self._parts, None
        if parts:
            parts[1].close()
            _load_once.cache_clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __getstate__(self) -> Any:
        """A pickle holds the arguments, not the model."""
        self._open_parts()
        return self._recipe

    def __setstate__(self, recipe: Any) -> None:
        loading, max_waiting, identity = recipe
        self._begin(loading, max_waiting, *_load_once(loading, identity))

    def _open_parts(self) -> tuple["Pipeline", Gatherer]:
        if not (parts := self._parts):
            raise ClosedError
        return parts


def _load(loading: Loading) -> tuple["Pipeline", str]:
    with leaving_no_trace("numpy"):
        from .opening import open_pipeline, warm_up
    pipeline, device = open_pipeline(*loading)
    warm_up(pipeline)
    return pipeline, device


@lru_cache(maxsize=4)
def _load_once(loading: Loading, identity: bytes) -> tuple["Pipeline", str]:
    """`pool.map(summarizer.summarize, texts)` unpickles the same instance for every text."""
    return _load(loading)


def _as_texts(texts: Iterable[str]) -> Iterator[str]:
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        kind = type(texts).__name__
        raise InputError(f"expected several texts, got one {kind}; use summarize() for one")
    return map(_as_text, texts, count())


def _as_text(text: str, index: int | None = None) -> str:
    if not isinstance(text, str):
        which = "a text" if index is None else f"the text at index {index}"
        raise InputError(f"{which} must be a str, not {type(text).__name__}")
    return text


def _accepted(text: str) -> str:
    if reason := refusal(_as_text(text)):
        raise InputError(reason)
    return text
