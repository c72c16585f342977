"""Train the paper's five variants with one budget, and score them with paired intervals.

    python recipes/ablation.py TRAIN... --dev DEV --test TEST --out WORK

Runs that WORK already holds are resumed, or only scored.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Annotated, get_args

import numpy as np
import typer

from sba_bench.rouge import METRICS, Scorer, with_intervals
from sba_bench.tables import aligned
from sba_bench.unchecked import best_hypotheses
from sba_export.writer import export
from sba_runtime.opening import open_pipeline
from sba_runtime.options import Options
from sba_train.checkpoint import Checkpoint
from sba_train.network.config import Variant
from sba_train.pairs import PairFile

BASELINE = "pgn"


def main(
    pairs: list[Path],
    dev: Annotated[Path, typer.Option()],
    test: Annotated[Path, typer.Option()],
    out: Annotated[Path, typer.Option()],
    seeds: int = 1,
    epochs: int = 15,
) -> None:
    scorer = Scorer(list(PairFile(test).pairs()))
    sources = [pair.source for pair in scorer.pairs]
    scores, facts = {}, {}
    for variant in get_args(Variant):
        runs = [out / f"{variant}-{seed}" for seed in range(seeds)]
        each_seed = []
        for seed, run in enumerate(runs):
            options = {"dev": dev, "out": run, "variant": variant, "seed": seed, "epochs": epochs}
            flags = [f"--{name}={value}" for name, value in options.items()]
            fixed = ["--preset=paper", "--patience=2", "--resume"]
            command = [sys.executable, "-m", "sba_train", *map(str, pairs), *flags, *fixed]
            subprocess.run(command, stdout=sys.stderr, check=True)
            export(run / "best.pt", run / "best.sba", force=True, report=lambda parity: None)
            pipeline, _ = open_pipeline(run / "best.sba", "auto", threads=1)
            each_seed.append(scorer.rows(list(best_hypotheses(pipeline, sources, Options()))))
        scores[variant] = np.mean(each_seed, axis=0)
        facts[variant] = [" ".join(f"{rows[:, 0].mean():.2f}" for rows in each_seed), *_facts(runs)]

    more = ["ROUGE-1 by seed", "best step", "dev loss", "epsilon"]
    rows = [[name, *with_intervals(scores[name], 0), *facts[name]] for name in scores]
    print(aligned([["", *METRICS.values(), *more], *rows]), end="\n\n")
    others = (name for name in scores if name != BASELINE)
    gains = [[name, *with_intervals(scores[name] - scores[BASELINE], 0, "+")] for name in others]
    print(aligned([[f"against {BASELINE}", *METRICS.values()], *gains]))


def _facts(runs: list[Path]) -> Iterator[str]:
    models = [Checkpoint.load(run / "best.pt") for run in runs]
    yield " ".join(str(model.training["step"]) for model in models)
    yield f"{fmean(model.training['best_dev_loss'] for model in models):.3f}"
    fused = (model.network for model in models if model.network.config.fuses)
    yield " ".join(f"{network.decoder.epsilon.item():.2f}" for network in fused)


if __name__ == "__main__":
    typer.run(main)
