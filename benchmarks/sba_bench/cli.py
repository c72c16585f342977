"""`sba-bench`. Each command imports its own heavy needs, so `cuda` runs on a plain install."""

import tempfile
from pathlib import Path
from statistics import fmean
from typing import Annotated

from typer import Argument, Option

from sba_runtime import Summarizer
from sba_runtime.bundle import BUILT_IN
from sba_runtime.console import DeviceOption, EncodingOption, ModelOption, new_app
from sba_runtime.errors import InputError, OptionError, SbaError
from sba_runtime.options import MAX_BEAM_SIZE, Options
from sba_runtime.summarizer import MAX_THREADS, open_pipeline
from sba_runtime.workers import usable_cores
from sba_train.pairs import read_pairs

from . import cuda, tables, targets
from .systems import PEERS, Bench, as_system
from .texts import SENTENCES, Text, read_sentences

app = new_app(no_args_is_help=True, help="Measure a bundle on this machine.")

TextArgument = Annotated[
    Path,
    Argument(
        help="Sentences, one a line, or a .jsonl file of pairs. [default: made-up news]",
        show_default=False,
    ),
]


@app.command()
def latency(
    text: TextArgument = SENTENCES,
    model: ModelOption = None,
    device: DeviceOption = "cpu",
    batch_size: Annotated[
        list[int] | None, Option(min=1, help="Repeatable. [default: 1, 8, 32]")
    ] = None,
    beam_size: Annotated[
        list[int] | None, Option(min=1, max=MAX_BEAM_SIZE, help="Repeatable. [default: 5, 1, 10]")
    ] = None,
    threads: Annotated[
        list[int] | None, Option(min=1, max=MAX_THREADS, help="Repeatable. [default: 1, 2]")
    ] = None,
    peer: Annotated[
        list[str] | None,
        Option(help=f"{', '.join(PEERS)} or none. Repeatable. [default: all that can run]"),
    ] = None,
    limit: Annotated[int, Option(min=1, help="The most sentences to read.")] = 1000,
    out: Annotated[Path, Option(help="Folder for the JSON and the charts.")] = Path("sba-bench"),
    encoding: EncodingOption = "utf-8",
) -> None:
    """Time the runtime beside its peers, over batch sizes, beams, lengths and threads."""
    from .latency import measure, sweep
    from .saving import save

    if unknown := set(peer or ()) - {*PEERS, "none"}:
        raise OptionError(f"--peer takes {', '.join(PEERS)} or none, not {unknown.pop()!r}")
    pairs = read_sentences(text, encoding, limit)
    sizes = [min(size, len(pairs)) for size in batch_size or [1, 8, 32]]
    settings = sweep(sizes, beam_size or [5, 1, 10], threads or [1, 2][: usable_cores()])
    device_in_use = Summarizer(model, device).device
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(model or BUILT_IN, device_in_use, Path(scratch))
        ready, not_timed = [], {}
        for name in (name for name in PEERS if not peer or name in peer):
            try:
                bench.prepare(name)
                ready.append(name)
            except SbaError as error:
                if peer:
                    raise
                not_timed[name] = str(error)
        report = measure(bench, ready, settings, pairs) | {"not_timed": not_timed}
    print(tables.latency_text(report), end="\n\n")
    for path in save(report, out):
        print(f"wrote {path}")


@app.command()
def bulk(
    text: TextArgument = SENTENCES,
    model: ModelOption = None,
    lines: Annotated[int, Option(min=1, help="Of the shorter file.")] = 20_000,
    threads: Annotated[int, Option(min=1, max=MAX_THREADS, help="Cores to compare with one.")] = 2,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Time sba-run on a large file, on one core and on several, and on ten times the lines."""
    from .bulk import LONGER, measure

    sentences = [pair.source for pair in read_sentences(text, encoding, LONGER * lines)]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(model or BUILT_IN, "cpu", Path(scratch))
        rows = list(measure(bench, sentences, lines, threads))
    print(tables.table(rows), tables.targets_table(targets.bulk_targets(*rows)), sep="\n\n")


@app.command()
def rouge(
    pairs: Annotated[Path, Argument(help="JSON Lines with `source` and `target` or `targets`.")],
    model: ModelOption = None,
    device: DeviceOption = "auto",
    beam_size: int = Options.beam_size,
    length_penalty: float = Options.length_penalty,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Score a model's headlines against references."""
    from .rouge import METHOD, score

    if not (rows := list(read_pairs(pairs, encoding))):
        raise InputError(f"{pairs} has no pairs")
    headlines = Summarizer(model, device).summarize_batch(
        (row.source for row in rows), beam_size, length_penalty=length_penalty
    )
    texts = [headline.text for headline in headlines]
    print(f"{len(rows)} pairs; beam {beam_size}; {METHOD}")
    for name, value in score(rows, texts).items():
        print(f"{name}  {value:.2f}")
    print(f"words a headline  {fmean(len(text.split()) for text in texts):.1f}")
    print(f"fallbacks  {fmean(headline.fallback for headline in headlines):.1%}")


@app.command(name="cuda")
def check_cuda(
    text: TextArgument = SENTENCES, model: ModelOption = None, encoding: EncodingOption = "utf-8"
) -> None:
    """Check that CUDA writes the CPU's headlines, and time both. Fails without a GPU."""
    pairs = read_sentences(text, encoding)
    on_gpu, on_cpu = (
        as_system(open_pipeline(model, device, threads=1)[0], Options.beam_size)
        for device in ("cuda", "cpu")
    )
    texts = [Text(pair.source, len(pair.source.split())) for pair in pairs]
    cuda.check({"cpu": on_cpu, "cuda": on_gpu}, texts, print)
