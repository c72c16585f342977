"""`sba-train`: pairs in, checkpoints out."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sba_runtime.console import DeviceOption, EncodingOption, new_app
from sba_runtime.errors import OptionError

from . import job
from .configuration import MODELS, from_file, from_flags, layered
from .memory import keep_freed_memory
from .network.config import Variant
from .pairs import PairFile, SourceColumn, TargetColumn
from .run_folder import CONFIG, holds_run
from .settings import Precision, Preset, Settings, Size

app = new_app()
Paths = list[Path] | None


@app.command(no_args_is_help=True)
def main(
    context: typer.Context,
    pairs: Annotated[
        Paths, Argument(help="JSON Lines, CSV or TSV files; with --targets, one sentence a line.")
    ] = None,
    out: Annotated[Path | None, Option(help="The run's folder. [required]")] = None,
    config: Annotated[
        Path | None, Option(help="A TOML file of options; flags override it.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out.")] = False,
    force: Annotated[bool, Option("--force", help="Move the run in --out aside.")] = False,
    targets: Annotated[
        Paths, Option(help="A text file's headlines, one a line. Repeatable.")
    ] = None,
    dev: Annotated[
        Paths, Option(help="Pairs that choose best.pt. Repeatable. [default: hold some out]")
    ] = None,
    dev_targets: Annotated[Paths, Option(help="As --targets, for --dev.")] = None,
    dev_size: Annotated[
        int, Option(min=1, help="The most pairs to validate on.")
    ] = Settings.dev_size,
    related: Annotated[
        Paths,
        Option(help="Pairs to learn from whose style the headlines must not take. Repeatable."),
    ] = None,
    source_column: SourceColumn = PairFile.source_column,
    target_column: TargetColumn = PairFile.target_column,
    encoding: EncodingOption = PairFile.encoding,
    cache: Annotated[
        Path | None, Option(help="Where parsed pairs are kept. [default: your cache folder]")
    ] = None,
    parser: Annotated[
        str | None, Option(help="A spaCy pipeline's name or folder. [default: the built-in one]")
    ] = None,
    variant: Annotated[
        Variant, Option(help="One of the paper's five networks.")
    ] = Settings.variant,
    preset: Annotated[
        Preset, Option(help="paper has the paper's settings, and none of our additions.")
    ] = Settings.preset,
    size: Annotated[Size, Option(help="large is better and slower: a good teacher.")] = "small",
    input_words: Annotated[int, Option(min=3, help="Words it knows.")] = Settings.input_words,
    output_words: Annotated[
        int, Option(min=3, help="Words it can write without copying.")
    ] = Settings.output_words,
    vectors: Annotated[
        str | None, Option(help="A spaCy pipeline whose word vectors start the embeddings.")
    ] = None,
    init: Annotated[
        str | None, Option(help="A model to fine-tune: built-in, a checkpoint or a bundle.")
    ] = None,
    teacher: Annotated[
        str | None, Option(help="A model whose predictions are learned beside the targets.")
    ] = None,
    minimize_risk: Annotated[
        bool, Option(help="Tune --init on how its own headlines score.")
    ] = False,
    epochs: Annotated[int, Option(min=1, help="The most passes over the pairs.")] = Settings.epochs,
    max_steps: Annotated[
        int | None, Option(min=1, help="The most batches, in place of --epochs.")
    ] = None,
    patience: Annotated[
        int, Option(min=0, help="Stop after this many validations without a gain; 0 for never.")
    ] = Settings.patience,
    validate_every: Annotated[
        int | None, Option(min=1, help="In steps. [default: about an epoch's, or less]")
    ] = None,
    batch_size: Annotated[
        int, Option(min=1, max=8192, help="Pairs a step, over all processes.")
    ] = Settings.batch_size,
    learning_rate: Annotated[
        float, Option(min=0, help="At its peak; with --init, the default is half.")
    ] = Settings.learning_rate,
    dropout: Annotated[float, Option(min=0, max=0.9)] = Settings.dropout,
    seed: Annotated[int, Option(min=0, max=2**32)] = Settings.seed,
    precision: Annotated[
        Precision, Option(help="auto is bfloat16 where the hardware has it.")
    ] = Settings.precision,
    device: DeviceOption = "auto",
    threads: Annotated[
        int | None, Option(min=1, max=256, help="CPU cores, to parse and to train. [default: all]")
    ] = None,
) -> None:
    """Train a headline model on pairs of a sentence and its headline."""
    layers = [from_file(config, context) if config else {}, from_flags(context)]
    if not (out := layered(*layers).get("out")):
        raise OptionError("name the run's folder with --out")
    if resume and (out / CONFIG).exists():
        layers.insert(0, from_file(out / CONFIG, context))
    values = layered(*layers)
    for name in sorted(MODELS) if resume and holds_run(out) and len(layers) > 2 else ():
        if values.get(name) != layers[0].get(name):
            raise OptionError(f"a resumed run keeps its --{name} ({layers[0].get(name, 'none')})")
    values.pop("config", None)
    if not values.get("pairs"):
        raise OptionError(
            f"{out} holds no run to resume; if one was stopped before its first step, repeat its "
            "command, which finds the pairs that it had parsed"
            if resume
            else "name a file of pairs"
        )
    keep_freed_memory()
    if stopped_by := job.run(values):
        raise typer.Exit(128 + stopped_by)
