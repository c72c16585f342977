"""`sba-bench`. Each command imports its own heavy needs, so `cuda` runs on a plain install."""

import asyncio
import tempfile
from itertools import compress, cycle, islice
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal

from typer import Argument, Option

from sba_runtime import Summarizer
from sba_runtime.bundle import BUILT_IN
from sba_runtime.console import DeviceOption, EncodingOption, ModelOption, hide_torch, new_app
from sba_runtime.errors import InputError, OptionError, SbaError
from sba_runtime.limits import MAX_BEAM_SIZE, MAX_THREADS, check_device
from sba_runtime.opening import open_pipeline
from sba_runtime.options import Options
from sba_runtime.workers import usable_cores
from sba_train.pairs import PairFile, SourceColumn, TargetColumn

from . import cuda, tables
from .systems import PEERS, Bench
from .targets import bulk_targets, cuda_targets, memory_targets, service_targets
from .texts import SENTENCES, read_outputs, read_sentences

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
    print(tables.table(rows), tables.targets_table(bulk_targets(*rows)), sep="\n\n")


@app.command()
def service(
    text: TextArgument = SENTENCES,
    model: ModelOption = None,
    device: DeviceOption = "cpu",
    callers: Annotated[
        list[int] | None,
        Option(min=1, max=256, help="Requests under way at once. Repeatable. [default: 1, 8, 32]"),
    ] = None,
    requests: Annotated[int, Option(min=1, max=100_000, help="For each row.")] = 2048,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Time asummarize, and the example service under uvicorn on the loopback interface."""
    from .service import measure, serving

    hide_torch()
    sentences = (pair.source for pair in read_sentences(text, encoding, requests))
    texts = list(islice(cycle(sentences), requests))
    with Summarizer(model, device) as summarizer, serving(model or BUILT_IN, device) as port:
        rows = asyncio.run(measure(summarizer, port, texts, callers or [1, 8, 32]))
    print(tables.table(rows))
    if checks := service_targets(rows):
        print(f"\n{tables.targets_table(checks)}")


@app.command()
def memory(
    text: TextArgument = SENTENCES,
    model: ModelOption = None,
    sentences: Annotated[int, Option(min=1, help="A million take half an hour.")] = 100_000,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Watch one Summarizer's memory over sentences that are full of new words."""
    from .memory import measure

    hide_torch()
    patterns = [pair.source for pair in read_sentences(text, encoding, 10_000)]
    rows = list(measure(Summarizer(model, "cpu"), patterns, sentences))
    print(tables.table(rows), tables.targets_table(memory_targets(rows[-1])), sep="\n\n")


@app.command()
def rouge(
    pairs: Annotated[
        Path, Argument(help="JSON Lines, CSV or TSV; with --targets, one sentence a line.")
    ],
    targets: Annotated[
        list[Path] | None, Option(help="References, one a line. Repeat it for several.")
    ] = None,
    source_column: SourceColumn = PairFile.source_column,
    target_column: TargetColumn = PairFile.target_column,
    outputs: Annotated[
        list[Path] | None,
        Option(help="Headlines to score, one a line, in place of a model's. Repeatable."),
    ] = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
    beam_size: int = Options.beam_size,
    length_penalty: float | None = None,
    checks: Annotated[
        bool, Option(help="Without them, the search's best hypothesis is scored as it is.")
    ] = True,
    tokens: Annotated[
        Literal["english", "unicode"] | None, Option(help="[default: as the references need]")
    ] = None,
    lead: Annotated[
        int | None, Option(min=1, help="The baseline's words; in Chinese, its characters.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Of the intervals.")] = 0,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Score a model's headlines, or files of them, against references."""
    from .rouge import Scorer, report
    from .unchecked import best_hypotheses

    options = Options(beam_size, length_penalty=length_penalty)
    file = PairFile(pairs, targets or (), source_column, target_column, encoding)
    read = list(file.pairs())
    usable = [bool("".join(row.references).strip()) for row in read]
    if not (rows := list(compress(read, usable))):
        raise InputError(f"{pairs} has no pairs")
    systems = {
        str(path): list(compress(read_outputs(path, encoding, len(read)), usable))
        for path in outputs or ()
    }
    search = {"left out": f"{len(read) - len(rows)} without a reference"} if not all(usable) else {}
    if model or not outputs:
        pipeline, _ = open_pipeline(model, device, threads=1)
        options = options.for_language(pipeline.parser.language)
        sources = [row.source for row in rows]
        if checks:
            headlines = list(pipeline.stream(sources, options))
            texts = [headline.text for headline in headlines]
            how = f"{fmean(headline.fallback for headline in headlines):.1%} fallbacks"
        else:
            texts, how = list(best_hypotheses(pipeline, sources, options)), "no checks"
        systems = {str(model or "built-in"): texts} | systems
        search["search"] = f"beam {beam_size}, length penalty {options.penalty:g}, {how}"
    scorer = Scorer(rows, tokens)
    print(report(scorer, systems | dict([scorer.lead(lead)]), search, seed))


@app.command()
def train(
    pairs: Annotated[
        Path | None, Argument(help="JSON Lines, CSV or TSV. [default: made-up pairs]")
    ] = None,
    targets: Annotated[Path | None, Option(help="A text file's headlines, one a line.")] = None,
    source_column: SourceColumn = PairFile.source_column,
    target_column: TargetColumn = PairFile.target_column,
    preset: Literal["default", "paper"] = "default",
    steps: Annotated[int, Option(min=1, help="Timed steps of each way.")] = 100,
    batch_size: Annotated[int, Option(min=1, max=8192)] = 64,
    device: DeviceOption = "auto",
    threads: Annotated[int, Option(min=1, max=MAX_THREADS)] = 1,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Time training beside the plain way: packed sequences in float32, on the same network."""
    from .training import report

    layout = source_column, target_column, encoding
    file = PairFile(pairs, [targets] if targets else [], *layout) if pairs else None
    print(report(file, preset, batch_size, steps, device, threads))


@app.command(name="cuda")
def check_cuda(
    text: TextArgument = SENTENCES,
    model: ModelOption = None,
    device: Annotated[
        str, Option(help="A card like cuda:1, or cpu to rehearse without one.")
    ] = "cuda",
    sentences: Annotated[int, Option(min=1, help="To compare and time.")] = 1024,
    lifetime: Annotated[int, Option(min=1, help="Sentences to watch memory over.")] = 100_000,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Check that CUDA writes the CPU's headlines, and time it. Fails without a GPU."""
    check_device(device := "cuda" if device == "auto" else device)
    pairs = read_sentences(text, encoding, sentences)
    report = cuda.measure(model or BUILT_IN, device, pairs, sentences, lifetime)
    print(f"{report['card']}: {report['sentences']} sentences, beam {Options.beam_size}")
    print(tables.table(report["rows"]), tables.targets_table(cuda_targets(report)), sep="\n\n")
    cuda.check_agreement(report["rows"], report["sentences"])
