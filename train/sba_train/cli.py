"""`sba-train`: pairs in, checkpoints out."""

from pathlib import Path
from typing import Annotated, Literal

import torch
from typer import Argument, Option

from sba_runtime.console import DeviceOption, EncodingOption, new_app
from sba_runtime.errors import OptionError

from . import pipeline_files
from .distillation import Teacher
from .preparation import load_corpus, load_trained, untrained, with_dropout
from .settings import Settings
from .trainer import BEST, LAST, pick_device, train
from .vectors import load_vectors

app = new_app()


@app.command()
def main(
    pairs: Annotated[list[Path], Argument(help="JSON Lines with `source` and `target`, or .gz.")],
    dev: Annotated[list[Path], Option(help="Pairs that choose best.pt. Repeatable.")],
    out: Annotated[Path, Option(help="Folder for best.pt and last.pt.")],
    related: Annotated[
        list[Path] | None,
        Option(help="Pairs to learn from whose style the headlines must not take. Repeatable."),
    ] = None,
    parser: Annotated[
        str | None, Option(help="A spaCy pipeline's name or folder. [default: the built-in one]")
    ] = None,
    vectors: Annotated[
        str | None, Option(help="A spaCy pipeline whose word vectors start the embeddings.")
    ] = None,
    init: Annotated[
        Path | None,
        Option(help="A checkpoint whose weights, words and parser the run starts from."),
    ] = None,
    teacher: Annotated[
        Path | None, Option(help="A checkpoint whose predictions are learned beside the targets.")
    ] = None,
    minimize_risk: Annotated[
        bool, Option("--minimize-risk", help="Tune --init on how its own headlines score.")
    ] = False,
    size: Annotated[
        Literal["small", "large"], Option(help="large is better and slower: a good teacher.")
    ] = "small",
    epochs: Annotated[int, Option(min=1, help="Passes over the pairs.")] = Settings.epochs,
    max_steps: Annotated[
        int | None, Option(min=1, help="Train for this many batches, in place of --epochs.")
    ] = None,
    batch_size: Annotated[int, Option(min=1, help="Pairs a step.")] = Settings.batch_size,
    learning_rate: Annotated[float, Option(min=0, help="At its peak.")] = Settings.learning_rate,
    dropout: Annotated[float, Option(min=0, max=0.9)] = Settings.dropout,
    input_words: Annotated[int, Option(min=3, help="Words it knows.")] = Settings.input_words,
    output_words: Annotated[
        int, Option(min=3, help="Words it can write without copying.")
    ] = Settings.output_words,
    validate_every: Annotated[
        int, Option(min=1, help="Steps between validations and checkpoints.")
    ] = Settings.validate_every,
    seed: Annotated[int, Option(min=0, max=2**32)] = Settings.seed,
    device: DeviceOption = "auto",
    threads: Annotated[
        int | None, Option(min=1, max=256, help="CPU threads. [default: all]")
    ] = None,
    encoding: EncodingOption = "utf-8",
    force: Annotated[bool, Option("--force", help="Replace checkpoints in --out.")] = False,
) -> None:
    """Train a headline model on pairs of a sentence and its headline."""
    if not force and any((out / name).exists() for name in (BEST, LAST)):
        raise OptionError(f"{out} already holds a run; choose another --out, or pass --force")
    model = (parser, vectors, size, input_words, output_words)
    if init and model != (None, None, Settings.size, Settings.input_words, Settings.output_words):
        raise OptionError("--init settles the parser, the vectors, the size and the words")
    if minimize_risk and (related or not init):
        raise OptionError("--minimize-risk needs --init, and takes no --related files")
    target = pick_device(device)
    if threads:
        torch.set_num_threads(threads)
    settings = Settings(
        epochs=epochs,
        max_steps=max_steps,
        batch_size=batch_size,
        learning_rate=learning_rate,
        dropout=dropout,
        size=size,
        input_words=input_words,
        output_words=output_words,
        validate_every=validate_every,
        seed=seed,
        minimize_risk=minimize_risk,
    )
    related = related or []
    taught_by = load_trained(teacher, len(related)) if teacher else None
    start = with_dropout(load_trained(init, len(related)), settings) if init else None
    parser_files = start.parser_files if start else pipeline_files.pack(parser)
    known = load_vectors(vectors) if vectors else None
    out.mkdir(parents=True, exist_ok=True)
    corpus, vocabulary = load_corpus(
        pairs, related, dev, parser_files, settings, encoding, start.vocabulary if start else None
    )
    start = start or untrained(corpus, vocabulary, parser_files, settings, known)
    guide = Teacher(taught_by, vocabulary, target) if taught_by else None
    train(start, corpus, settings, target, out, guide)
    print(f"wrote {out / BEST} and {out / LAST}")
