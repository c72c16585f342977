"""`sba-run`: one headline for each item of the input."""

import codecs
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Never

from tqdm import tqdm
from typer import Argument, Exit, Option

from .bundle import BUILT_IN
from .console import DeviceOption, EncodingOption, ModelOption, hide_torch, launch, new_app
from .destination import check_destination, opened
from .errors import OptionError
from .info import report
from .limits import MAX_THREADS, ComputeType, check_count
from .options import Options
from .reading import STANDARD_INPUT
from .records import kind_by_name
from .relay import Relay
from .sources import InputFormat, Reading, Source, survey
from .workers import Workers, usable_cores
from .writing import Answer, JsonWriter, OutputFormat, TableWriter, TextWriter, Writer

app = new_app()
SOME_REFUSED = 3
_DEFAULT_CORES = 8
_DEFAULT_CORES_FOR_A_GPU = 4  # Each process takes memory on the card.


@app.command()
def run(
    files: Annotated[
        list[Path] | None,
        Argument(help="Text, JSON Lines, CSV or TSV. None, or -, is standard input."),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write this file, whole or not at all.")
    ] = None,
    field: Annotated[
        str | None, Option(help="The column or field that holds the text. [default: text]")
    ] = None,
    input_format: Annotated[
        InputFormat, Option(help="auto goes by the file's name. article: one story in each file.")
    ] = "auto",
    output_format: Annotated[
        OutputFormat | None,
        Option(help="jsonl adds scores and tokens. [default: as -o is named, or as the input]"),
    ] = None,
    encoding: EncodingOption = "utf-8",
    model: ModelOption = None,
    device: DeviceOption = "auto",
    compute_type: Annotated[
        ComputeType, Option(help="float16 can only be faster on a GPU.")
    ] = "float32",
    beam_size: Annotated[int, Option(help="Hypotheses kept at each step.")] = Options.beam_size,
    max_words: Annotated[int | None, Option(help="The longest headline, in words.")] = None,
    max_chars: Annotated[int | None, Option(help="The longest headline, in characters.")] = None,
    length_penalty: Annotated[
        float | None, Option(help="Higher favours longer headlines. [default: 1; Chinese 1.4]")
    ] = None,
    num_hypotheses: Annotated[
        int, Option(help="Headlines for each story: in text output, with tabs between them.")
    ] = 1,
    copy_only: Annotated[bool, Option("--copy-only", help="Use only the source's words.")] = False,
    ban: Annotated[
        list[str] | None, Option(help="A word or phrase that no headline may have. Repeatable.")
    ] = None,
    explain: Annotated[
        Path | None, Option(help="Also write an HTML page that shows how each headline was made.")
    ] = None,
    threads: Annotated[
        int | None,
        Option(help=f"CPU cores for a large input. [default: all, up to {_DEFAULT_CORES}]"),
    ] = None,
    info: Annotated[
        bool, Option("--info", help="Print the versions, the model and the device, and stop.")
    ] = False,
) -> None:
    """Write a headline for each line or row. Exit code 3 says that some were refused."""
    model = model or BUILT_IN
    if info:
        _print_info(model, device)
        return
    files = files or [STANDARD_INPUT]
    output = None if output == STANDARD_INPUT else output
    reading = Reading(input_format, field, encoding)
    options = Options(
        beam_size, max_words, max_chars, length_penalty, num_hypotheses, copy_only, ban or ()
    )
    cores = min(usable_cores(), _DEFAULT_CORES) if threads is None else threads
    check_count("threads", cores, MAX_THREADS)
    _check_outputs(output, explain, files)
    on_disk = [path for path in files if not _is_live(path)]
    columns = {key: text for path in on_disk for key, text in survey(path, reading).items()}

    from .answering import Explaining, Model  # A broken install is an error of one line.

    loaded = Model(model, device, compute_type, options)
    on_cpu = loaded.device == "cpu"  # A CUDA context does not survive a fork.
    cores = cores if on_cpu or threads else min(cores, _DEFAULT_CORES_FOR_A_GPU)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Leave no part-file.
    with ExitStack() as stack:
        file = stack.enter_context(opened(output))
        sources = (Source(path, reading) for path in files)
        first = next(sources)
        format = output_format or (output and kind_by_name(output)) or None
        writer = _writer(format, first, columns | first.columns, options)
        if output and isinstance(writer, TableWriter) and not first.file.is_bare_utf8:
            file.write(codecs.BOM_UTF8)  # It came from a spreadsheet, which needs this to read it.
        answer: Callable[[list[str]], list[Answer]]
        if explain:
            page = stack.enter_context(opened(explain))
            answer = partial(Explaining(loaded, page).answer, writer.show)
        else:
            workers = Workers(partial(loaded.answer, writer.show), cores, may_fork=on_cpu)
            answer = stack.enter_context(workers).run
        progress = stack.enter_context(_progress_bar(files, reading))
        relay = Relay(answer, writer, file, progress, live=on_disk != files)
        relay.run(chain([first], sources))
    if relay.refused:
        print(f"sba-run: refused {relay.refused} of {relay.done} items", file=sys.stderr)
        raise Exit(SOME_REFUSED)


def _print_info(model: Path, device: str) -> None:
    hide_torch()
    for name, fact in report(model, device):
        print(f"{name:16}{fact if fact.isprintable() else ascii(fact)}", flush=True)


def _is_live(path: Path) -> bool:
    """A pipe or a terminal, which can be read only once."""
    return path == STANDARD_INPUT or (path.exists() and not path.is_file())


def _check_outputs(output: Path | None, explain: Path | None, files: list[Path]) -> None:
    """`sba-run --explain a.txt b.txt` must not overwrite a story."""
    if explain and (explain.suffix.lower() not in (".html", ".htm") or explain == output):
        raise OptionError(f"--explain needs the name of an .html page to write, not {explain}")
    inputs = [Path("/dev/stdin") if path == STANDARD_INPUT else path for path in files]
    for path in filter(None, (output, explain)):
        check_destination(path, inputs)


def _writer(
    format: OutputFormat | None, first: Source, columns: dict[str, str], options: Options
) -> Writer:
    match format or first.format:
        case "jsonl":
            return JsonWriter(columns)
        case "tsv":
            return TableWriter(columns, "\t", options.num_hypotheses)
        case "csv":
            delimiter = first.delimiter if first.format == "csv" else None
            return TableWriter(columns, delimiter or ",", options.num_hypotheses)
    return TextWriter()


def _progress_bar(files: list[Path], reading: Reading) -> "tqdm[Never]":
    """A bar that appears on a terminal once a job has run for a second."""
    typing = STANDARD_INPUT in files and sys.stdin.isatty()
    visible = sys.stderr.isatty() and not typing
    total = None
    if visible and not any(map(_is_live, files)):
        total = sum(1 for path in files for _ in Source(path, reading).rows())
    tqdm.monitor_interval = 0  # Its thread would be running when workers are forked.
    return tqdm(total=total, unit=" lines", delay=1, leave=False, disable=not visible)


def main() -> None:
    """The `sba-run` command."""
    launch("sba-run", __name__)
