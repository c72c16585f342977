"""The runtime and its peers, behind one way to call them."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from sba_runtime.errors import SbaError
from sba_runtime.features import Arrays
from sba_runtime.opening import open_pipeline
from sba_runtime.options import Options
from sba_runtime.pipeline import Pipeline
from sba_runtime.search import Engine

from .texts import Text
from .timing import Stopwatch, System

OURS = "sba"
EAGER, FLAN, TRANSFORMER = PEERS = ("eager", "flan-t5-small", "transformer")
_NEEDS = {
    EAGER: ("torch",),
    FLAN: ("ctranslate2", "transformers", "torch"),
    TRANSFORMER: ("ctranslate2",),
}


class Setting(NamedTuple):
    """How a system is called."""

    batch_size: int = 1
    beam_size: int = Options.beam_size
    threads: int = 1


class Bench(NamedTuple):
    """What is measured."""

    model: Path
    device: str
    scratch: Path
    """Holds the peers' converted models."""

    def prepare(self, peer: str) -> None:
        """Make a peer ready to open, or say why it cannot be."""
        if missing := [name for name in _NEEDS[peer] if not find_spec(name)]:
            raise SbaError(
                f"{missing[0]} is missing; it comes with the 'peers' extra: "
                'in the project\'s folder, run pip install ".[peers]"'
            )
        if peer != EAGER:
            from . import ctranslate_peers as peers

            (peers.convert_flan if peer == FLAN else peers.build_transformer)(self.scratch / peer)

    def open(self, name: str, setting: Setting) -> System:
        """A fresh system, which has seen no text. Peers always run on the CPU."""
        if name == OURS:
            pipeline, _ = open_pipeline(self.model, self.device, setting.threads)
            return as_system(pipeline, setting.beam_size)
        if name == EAGER:
            from .eager_peer import eager_pipeline

            return as_system(eager_pipeline(self.model, setting.threads), setting.beam_size)
        from . import ctranslate_peers as peers

        opener = peers.open_flan if name == FLAN else peers.open_transformer
        return opener(self.scratch / name, setting.beam_size, setting.threads)


class _CountingEngine:
    """Notes how many steps the first sentence of each search takes."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.provider = engine.provider
        self.steps: list[int] = []

    def capacity(self, length: int, beam_size: int) -> int:
        return self._engine.capacity(length, beam_size)

    def encode(self, batch: Arrays, options: Options) -> Any:
        return self._engine.encode(batch, options)

    def search(self, memory: Any, tables: Arrays, options: Options) -> Arrays:
        result = self._engine.search(memory, tables, options)
        self.steps.append(result["length"].item(0))
        return result


def as_system(pipeline: Pipeline, beam_size: int) -> System:
    """Text in to text out, with default options."""
    pipeline.engine = counter = _CountingEngine(pipeline.engine)

    def run(texts: Sequence[Text], watch: Stopwatch) -> list[str]:
        counter.steps = watch.steps
        headlines = pipeline.run([text.source for text in texts], Options(beam_size), watch.lap)
        return [headline.text for headline in headlines]

    return run
