"""The search on a GPU: batches are padded to a few shapes, whose steps replay as CUDA graphs."""

import weakref
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .devices import CUDA_REMEDY, check_not_forked
from .engine import KEPT_BEAM, Search
from .errors import DeviceError, SbaError, first_line
from .features import GROUP_INPUTS, Array, Arrays
from .graphs import Graphs
from .options import Options
from .sentence import MAX_WORDS
from .side_thread import Result, SideThread
from .vocabulary import UNKNOWN

ROWS = (1, 8, 32, 128, 512)
LENGTHS = (32, 56, MAX_WORDS)
_MOST_BEAMS = 3  # Each has a captured graph and buffers for every shape.

_gpu_thread = SideThread("sba-gpu")
"""ONNX Runtime keeps captured graphs for each thread, and another's CUDA calls spoil a capture."""


def on_gpu_thread(work: Callable[[], Result]) -> Result:
    """Wait for it. Meanwhile, other threads can parse."""
    check_not_forked()
    try:
        return _gpu_thread.submit(work).result()
    except SbaError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no base of their own.
        raise DeviceError(f"CUDA failed ({first_line(error)}); {CUDA_REMEDY}") from error


class BucketEngine:
    """On the device "cpu" it does the same, and nothing is captured."""

    def __init__(self, folder: Path, device: str, compute_type: str = "float32") -> None:
        self._graphs = on_gpu_thread(lambda: Graphs(folder, device, compute_type, replays=True))
        self.provider = self._graphs.provider
        self._kept: dict[int, dict[tuple[int, ...], Search]] = {Options.beam_size: {}}
        weakref.finalize(self, _gpu_thread.submit, vars(self).clear)  # Freeing calls CUDA too.

    @staticmethod
    def capacity(length: int, beam_size: int) -> int:
        """Wide beams take no more memory than the usual one."""
        return max(rows for rows in ROWS if rows * beam_size <= ROWS[-1] * Options.beam_size)

    def encode(self, batch: Arrays, options: Options) -> Arrays:
        """The encoders fill buffers that all threads share, so they run with the search."""
        return batch

    def search(self, memory: Arrays, tables: Arrays, options: Options) -> Arrays:
        """Encode, and step until no hypothesis is left; return the `RESULT`."""
        return on_gpu_thread(lambda: self._search(memory, tables, options))

    def _search(self, batch: Arrays, tables: Arrays, options: Options) -> Arrays:
        if options.beam_size <= KEPT_BEAM and len(self._kept) < _MOST_BEAMS:
            self._kept.setdefault(options.beam_size, {})
        if (kept := self._kept.get(options.beam_size)) is None:
            return Search(self._graphs, batch, options, kept=False).decode(tables, options)
        sentences, length = batch["word_ids"].shape
        rows = next(size for size in ROWS if size >= sentences)
        width = next(size for size in LENGTHS if size >= length)
        batch = _padded(batch, rows, width)
        if search := kept.get((rows, width)):
            search.encode(batch)
        else:
            search = kept[rows, width] = Search(self._graphs, batch, options, kept=True)
        result = search.decode({name: _filled(t, rows) for name, t in tables.items()}, options)
        return {name: values[:sentences] for name, values in result.items()}


def _padded(batch: Arrays, rows: int, width: int) -> Arrays:
    """What `collate` would give for more and longer rows. The families stay as they are."""
    sentences, length = batch["word_ids"].shape
    padded = batch | {name: _filled(batch[name], rows) for name in ("lengths", "budgets")}
    fillers = {"word_ids": 0, "label_ids": 0, "source_ids": UNKNOWN, "family_places": 0}
    for name, filler in fillers.items():
        wider = np.full((sentences, width), filler, np.int64)
        wider[:, :length] = batch[name]
        padded[name] = _filled(wider, rows)
    for members, _ in GROUP_INPUTS:
        padded[members] = batch[members] + batch[members] // length * (width - length)
    return padded


def _filled(array: Array, rows: int) -> Array:
    """Spare rows repeat the first, so they are done when it is."""
    spare = rows - len(array)
    return np.concatenate([array, array[:1].repeat(spare, axis=0)]) if spare else array
