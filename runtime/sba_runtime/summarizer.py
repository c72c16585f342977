"""The public way in."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from .bundle import BUILT_IN, PARSER_FOLDER, PARSER_GRAPH, Bundle
from .devices import gpu_count, prepare_cuda
from .engine import OnnxEngine
from .errors import DeviceError, InputError, OptionError
from .headline import Headline
from .options import MoreOptions, Options
from .pipeline import Pipeline

if TYPE_CHECKING:
    from .parsing import Parser

MAX_THREADS = 256
_WARM_UP = "The city council approved a new budget for schools on Tuesday, officials said."


class Summarizer:
    """Writes a headline for a news sentence, or for an article from its lead.

    Args:
        model: A folder that `sba-export` wrote; None for the built-in model.
        device: "cpu", "cuda", or "auto" for CUDA where it works. "cuda" never falls back.
        threads: How many threads share a batch. One text takes one thread.
    """

    def __init__(
        self, model: str | os.PathLike[str] | None = None, device: str = "auto", threads: int = 1
    ) -> None:
        self._pipeline, self._device = open_pipeline(model, device, threads)

    @property
    def device(self) -> str:
        """Where the network really runs: "cpu" or "cuda"."""
        return self._device

    def summarize(
        self,
        text: str,
        beam_size: int = Options.beam_size,
        max_words: int | None = None,
        max_chars: int | None = None,
        **more: Unpack[MoreOptions],
    ) -> Headline:
        """The headline for one text. A blank text gives a blank headline."""
        options = Options(beam_size, max_words, max_chars, **more)
        return self._pipeline.run([_checked(text)], options)[0]

    def summarize_batch(
        self,
        texts: Iterable[str],
        beam_size: int = Options.beam_size,
        max_words: int | None = None,
        max_chars: int | None = None,
        **more: Unpack[MoreOptions],
    ) -> list[Headline]:
        """A headline for each text, in input order."""
        options = Options(beam_size, max_words, max_chars, **more)
        return list(self._stream(texts, options))

    def summarize_iter(
        self,
        texts: Iterable[str],
        beam_size: int = Options.beam_size,
        max_words: int | None = None,
        max_chars: int | None = None,
        **more: Unpack[MoreOptions],
    ) -> Iterator[Headline]:
        """As `summarize_batch`, but lazy: it reads at most 512 texts ahead."""
        return self._stream(texts, Options(beam_size, max_words, max_chars, **more))

    def _stream(self, texts: Iterable[str], options: Options) -> Iterator[Headline]:
        if isinstance(texts, str):
            raise InputError("expected several texts, got one string; use summarize() for one")
        return self._pipeline.stream(map(_checked, texts), options)


def _checked(text: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"a text must be a str, not {type(text).__name__}")
    return text


def check_threads(threads: int) -> None:
    """Refuse a count that is out of range."""
    if not isinstance(threads, int) or not 1 <= threads <= MAX_THREADS:
        raise OptionError(f"threads must be a whole number from 1 to {MAX_THREADS}")


def open_pipeline(
    model: str | os.PathLike[str] | None, device: str, threads: int
) -> tuple[Pipeline, str]:
    """Load a bundle and warm it up; also return the device that it runs on."""
    if device not in ("auto", "cpu", "cuda"):
        raise OptionError(f"device must be auto, cpu or cuda, not {device!r}")
    check_threads(threads)
    if device == "cuda":
        prepare_cuda()
    bundle = Bundle.open(BUILT_IN if model is None else Path(model))
    parser, vocabulary = _open_parser(bundle), bundle.vocabulary()

    def start(place: str) -> tuple[Pipeline, str]:
        pipeline = Pipeline(parser, vocabulary, OnnxEngine(bundle.path, place), threads)
        pipeline.run([_WARM_UP], Options())  # cuDNN is loaded at the first run.
        return pipeline, place

    if device == "auto" and gpu_count():
        try:
            prepare_cuda()
            return start("cuda")
        except DeviceError as error:
            logging.getLogger(__name__).warning("running on the CPU: %s", error)
    return start("cpu" if device == "auto" else device)


def _open_parser(bundle: Bundle) -> "Parser":
    # Importing spaCy takes over a second, which `--help` or a wrong option need not wait for.
    from .parsing import Parser

    parser = Parser.load(bundle.path / PARSER_FOLDER)
    if PARSER_GRAPH in bundle.manifest["files"]:
        parser.use_graph(bundle.path / PARSER_GRAPH)
    return parser
