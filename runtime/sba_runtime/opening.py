"""Load a bundle onto a device, and see that it runs."""

import logging
import os
from itertools import cycle, islice
from pathlib import Path

from .bundle import BUILT_IN, PARSER_FOLDER, PARSER_GRAPH, Bundle
from .devices import gpu_count, prepare_cuda
from .engine import OnnxEngine
from .errors import DeviceError, ModelError, SbaError, first_line
from .host import leaving_no_trace
from .options import Options
from .pipeline import Pipeline
from .sentence import MAX_WORDS

_SAMPLE = """The city council approved a $4.5 million budget for schools on Tuesday , but may not
    open the two that it closed in March after inspectors accused a builder of using weak concrete ,
    according to officials who spoke at a hearing in the old town hall""".split()
_USUAL_LENGTHS = range(10, 56)


def open_pipeline(
    model: str | os.PathLike[str] | None, device: str, threads: int
) -> tuple[Pipeline, str]:
    """Also return the device that it runs on."""
    if device == "cuda":
        prepare_cuda()
    bundle = Bundle.open(BUILT_IN if model is None else Path(model))
    with leaving_no_trace("spacy"):  # It takes a second, which a wrong option need not wait for.
        from .parsing import Parser

    parser, vocabulary = Parser.load(bundle.path / PARSER_FOLDER), bundle.vocabulary()

    def start(place: str) -> tuple[Pipeline, str]:
        try:
            if PARSER_GRAPH in bundle.manifest["files"]:
                parser.use_graph(bundle.path / PARSER_GRAPH)
            pipeline = Pipeline(parser, vocabulary, OnnxEngine(bundle.path, place), threads)
            pipeline.run([_sample(12)], Options())  # cuDNN is loaded at the first run.
        except SbaError:
            raise
        except Exception as error:  # Hashes do not show that the files belong together.
            raise ModelError(f"{bundle.path} does not run: {first_line(error)}") from error
        return pipeline, place

    if device == "auto" and gpu_count():
        try:
            prepare_cuda()
            return start("cuda")
        except DeviceError as error:
            logging.getLogger(__name__).warning("running on the CPU: %s", error)
    return start("cpu" if device == "auto" else device)


def warm_up(pipeline: Pipeline) -> None:
    """Take now the time and the memory that a service's first calls would take."""
    for length in _USUAL_LENGTHS:
        pipeline.run([_sample(length)], Options())
    lengths = [*_USUAL_LENGTHS, *range(MAX_WORDS, _USUAL_LENGTHS.stop, -3)]
    pipeline.run([_sample(length) for length in lengths], Options())


def _sample(words: int) -> str:
    """Each length starts at another word, so that a batch's searches end at different steps."""
    return " ".join(islice(cycle(_SAMPLE), words, 2 * words))
