"""Load a bundle onto a device, and see that it runs."""

import logging
import os
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

from .buckets import LENGTHS, ROWS, BucketEngine
from .bundle import BUILT_IN, PARSER_FOLDER, PARSER_GRAPH, STEP, Bundle, graph_name
from .devices import gpu_count, prepare_cuda
from .engine import OnnxEngine
from .errors import DeviceError, ModelError, SbaError, first_line
from .features import encode
from .host import leaving_no_trace
from .options import Options
from .pipeline import Pipeline
from .search import search_batch
from .sentence import MAX_WORDS

if TYPE_CHECKING:
    from .parsing import Parser

_SAMPLE = """The city council approved a $4.5 million budget for schools on Tuesday , but may not
    open the two that it closed in March after inspectors accused a builder of using weak concrete ,
    according to officials who spoke at a hearing in the old town hall""".split()
_USUAL_LENGTHS = range(10, 56)
_COMMON_WORDS = 4500
_LEAST_AGREEMENT = 0.75  # Rounding tips a few close calls; a fault garbles them all.


def open_pipeline(
    model: str | os.PathLike[str] | None, device: str, threads: int, compute_type: str = "float32"
) -> tuple[Pipeline, str]:
    """Also return the device that it runs on."""
    if device not in ("auto", "cpu"):
        prepare_cuda(device)
    bundle = Bundle.open(BUILT_IN if model is None else Path(model))
    if graph_name(STEP, compute_type) not in bundle.manifest["files"]:
        raise ModelError(f"{bundle.path} has no {compute_type} graphs; export its checkpoint again")
    try:
        engine = OnnxEngine(bundle.path, compute_type)
        on_cpu = Pipeline(_open_parser(bundle), bundle.vocabulary(), engine, threads)
        on_cpu.run([_sample(12)], Options())
    except SbaError:
        raise
    except Exception as error:  # Hashes do not show that the files belong together.
        raise ModelError(f"{bundle.path} does not run: {first_line(error)}") from error

    if device not in ("auto", "cpu"):
        return in_buckets(on_cpu, BucketEngine(bundle.path, device, compute_type)), device
    try:
        if device == "auto" and gpu_count():
            prepare_cuda("cuda")
            return in_buckets(on_cpu, BucketEngine(bundle.path, "cuda", compute_type)), "cuda"
    except DeviceError as error:
        logging.getLogger(__name__).warning("running on the CPU: %s", error)
    return on_cpu, "cpu"


def in_buckets(on_cpu: Pipeline, engine: BucketEngine) -> Pipeline:
    """Capture every shape, and then check that the replays write what the CPU does."""
    pipeline = Pipeline(on_cpu.parser, on_cpu.vocabulary, engine, on_cpu.threads)
    # The largest come first, so that the others fit in the memory that those took.
    for sentence in pipeline.parser.parse([_sample(length - 4) for length in reversed(LENGTHS)]):
        source = encode(sentence, pipeline.vocabulary)
        for rows in reversed([1, *(size + 1 for size in ROWS[:-1])]):
            search_batch(engine, pipeline.rules, [sentence] * rows, [source] * rows, Options())
    texts = [_sample(length) for length in range(10, MAX_WORDS, 6)]
    expected = on_cpu.run(texts, Options())
    alone = [pipeline.run([text], Options())[0] for text in texts]
    for found in (alone, pipeline.run(texts, Options())):
        same = sum(ours.text == theirs.text for ours, theirs in zip(found, expected, strict=True))
        if same < _LEAST_AGREEMENT * len(texts):
            raise DeviceError(
                f"CUDA writes the CPU's headline for only {same} of {len(texts)} test sentences; "
                "choose the device cpu"
            )
    return pipeline


def warm_up(pipeline: Pipeline) -> None:
    """Take now the time and the memory that a service's first calls would take."""
    words = [*pipeline.vocabulary.outputs, *pipeline.vocabulary.inputs][:_COMMON_WORDS]
    for first in range(0, len(words), MAX_WORDS):  # spaCy keeps the words that it meets first.
        pipeline.parser.split(" ".join(words[first : first + MAX_WORDS]))
    for length in _USUAL_LENGTHS:
        pipeline.run([_sample(length)], Options())
    lengths = [*_USUAL_LENGTHS, *range(MAX_WORDS, _USUAL_LENGTHS.stop, -3)]
    pipeline.run([_sample(length) for length in lengths], Options())


def _open_parser(bundle: Bundle) -> "Parser":
    with leaving_no_trace("spacy"):  # It takes a second, which a wrong option need not wait for.
        from .parsing import Parser

    parser = Parser.load(bundle.path / PARSER_FOLDER)
    if PARSER_GRAPH in bundle.manifest["files"]:
        parser.use_graph(bundle.path / PARSER_GRAPH)
    return parser


def _sample(words: int) -> str:
    """Each length starts at another word, so that a batch's searches end at different steps."""
    return " ".join(islice(cycle(_SAMPLE), words, 2 * words))
