"""Run every system at every setting, and gather one report."""

import os
import platform
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from statistics import fmean
from typing import Any

import onnxruntime
from tqdm import tqdm

from sba_runtime.bundle import PARSER_FOLDER, Bundle
from sba_runtime.errors import InputError
from sba_runtime.opening import open_pipeline
from sba_runtime.parsing import Parser
from sba_train.pairs import Pair

from . import floor, rouge
from .figures import Row, by_length, figures
from .footprint import cold_start, footprint
from .systems import EAGER, OURS, Bench, Setting
from .targets import latency_targets
from .texts import Text
from .timing import Timings, count_same, time_in_turns

Report = dict[str, Any]
"""docs/benchmarks.md names its fields."""


def sweep(batch_sizes: list[int], beam_sizes: list[int], threads: list[int]) -> list[Setting]:
    """Vary one thing at a time from the first value of each; threads also in the largest batch."""
    base = Setting(batch_sizes[0], beam_sizes[0], threads[0])
    settings = [base._replace(batch_size=size) for size in batch_sizes]
    settings += [base._replace(beam_size=size) for size in beam_sizes]
    for size in (base.batch_size, max(batch_sizes)):
        settings += [Setting(size, base.beam_size, count) for count in threads]
    return list(dict.fromkeys(settings))


def measure(
    bench: Bench, peers: Sequence[str], settings: Sequence[Setting], pairs: Sequence[Pair]
) -> Report:
    """Each setting gets fresh systems, so that none meets a sentence twice."""
    bundle = Bundle.open(bench.model)
    parser = Parser.load(bench.model / PARSER_FOLDER)
    texts = [Text(pair.source, len(parser.split(pair.source))) for pair in pairs]
    mean_length = fmean(text.length for text in texts)
    report: Report = {
        "machine": describe_machine(),
        "device": bench.device,
        "sentences": len(texts),
        "mean_length": mean_length,
        "rows": [],
    }
    total = len(texts) * len(settings)
    with tqdm(total=total, unit=" sentences", leave=False, disable=None) as progress:
        for setting in settings:
            systems = {name: bench.open(name, setting) for name in (OURS, *peers)}
            results = time_in_turns(systems, texts, setting.batch_size, progress.update)
            if setting == settings[0]:
                expected = results[OURS].headlines
            for name, timings in results.items():
                row = {"system": name, **setting._asdict(), **_outcome(timings, pairs)}
                if name in (OURS, EAGER) and setting.beam_size == settings[0].beam_size:
                    row["same_headlines"] = count_same(timings.headlines, expected)
                if name == OURS or setting == settings[0]:
                    row |= footprint(bench, name, setting, texts)
                report["rows"].append(row)
            if setting.batch_size == 1 and "by_length" not in report:
                report["by_length"] = list(by_length(results, texts))

    first = report["rows"][0]
    if bench.device == "cpu" and "mean_steps" in first:
        states = first["mean_steps"] * first["beam_size"]
        work = floor.network_work(bundle.manifest["config"], mean_length, states)
        report["floor"] = floor.floor(work + floor.parser_work(parser.nlp, mean_length))
    sources = [text.source for text in texts]
    fast = open_pipeline(bench.model, "cpu", threads=1)[0].parser
    report["same_trees"] = count_same(fast.parse(sources), parser.parse(sources))
    report["cold_start"] = cold_start(bench, texts[0])
    report["targets"] = latency_targets(report) if bench.device == "cpu" else []
    return report


def _outcome(timings: Timings, pairs: Sequence[Pair]) -> Row:
    row = figures(timings.calls)
    if timings.headlines and all(pair.references for pair in pairs):
        with suppress(InputError):  # The scorer cannot read every script.
            row["rouge1"] = float(rouge.Scorer(pairs).rows(timings.headlines, ["rouge1"]).mean())
    return row


def describe_machine() -> dict[str, str]:
    """The processor, and the versions of what is timed."""
    found = {
        "cpu": platform.processor() or platform.machine(),
        "cores": str(os.cpu_count()),
        "python": platform.python_version(),
        "onnxruntime": onnxruntime.__version__,
    }
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            found["cpu"] = named[1]
    for package in ("spacy", "torch", "ctranslate2"):
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found
