"""`sba-run`: one headline for each line of text."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Never

from tqdm import tqdm
from typer import Argument, Option

from .bundle import BUILT_IN
from .console import DeviceOption, EncodingOption, ModelOption, hide_torch, launch, new_app
from .headline import Headline
from .reading import STANDARD_INPUT, read_blocks
from .search import Options
from .summarizer import Summarizer, check_threads
from .workers import Workers, usable_cores

app = new_app()
_DEFAULT_CORES = 8


@app.command()
def run(
    files: Annotated[
        list[Path] | None,
        Argument(help="Text with one sentence on each line. None, or -, is standard input."),
    ] = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
    output_format: Annotated[
        Literal["text", "jsonl"], Option(help="jsonl adds scores and tokens.")
    ] = "text",
    beam_size: Annotated[int, Option(help="Hypotheses kept at each step.")] = Options.beam_size,
    max_words: Annotated[int | None, Option(help="The longest headline, in words.")] = None,
    max_chars: Annotated[int | None, Option(help="The longest headline, in characters.")] = None,
    length_penalty: Annotated[
        float, Option(help="Higher favours longer headlines.")
    ] = Options.length_penalty,
    threads: Annotated[
        int | None,
        Option(help=f"CPU cores for a large input. [default: all, up to {_DEFAULT_CORES}]"),
    ] = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Print one headline for each input line, and a blank line for a blank one."""
    files = files or [STANDARD_INPUT]
    options = Options(beam_size, max_words, max_chars, length_penalty)
    cores = min(usable_cores(), _DEFAULT_CORES) if threads is None else threads
    check_threads(cores)
    job = _Job(model, device, options, _as_json if output_format == "jsonl" else str)
    if job.summarizer.device != "cpu":
        cores = 1  # A CUDA context does not survive a fork.
    with Workers(job, cores) as workers, _progress_bar(files, encoding) as progress:
        for path in files:
            for lines in read_blocks(path, encoding):
                answers = workers.run(lines)
                if sys.stdout.isatty():
                    progress.clear()
                print("\n".join(answers), flush=True)
                progress.update(len(lines))


class _Job:
    """Input lines to output lines. Unpickling one loads the model again."""

    def __init__(
        self, model: Path | None, device: str, options: Options, show: Callable[[Headline], str]
    ) -> None:
        hide_torch(model or BUILT_IN)
        self.summarizer = Summarizer(model, device)
        self._model = model
        self._options = options
        self._show = show

    def __reduce__(self) -> tuple[Any, ...]:
        return _Job, (self._model, self.summarizer.device, self._options, self._show)

    def __call__(self, lines: list[str]) -> list[str]:
        return list(map(self._show, self.summarizer.summarize_iter(lines, **vars(self._options))))


def _progress_bar(files: list[Path], encoding: str) -> "tqdm[Never]":
    """A bar that appears on a terminal once a job has run for a second."""
    typing = STANDARD_INPUT in files and sys.stdin.isatty()
    visible = sys.stderr.isatty() and not typing
    total = None
    if visible and all(path.is_file() for path in files):  # A pipe can be read only once.
        total = sum(len(lines) for path in files for lines in read_blocks(path, encoding))
    tqdm.monitor_interval = 0  # Its thread would be running when workers are forked.
    return tqdm(total=total, unit=" lines", delay=1, leave=False, disable=not visible)


def _as_json(headline: Headline) -> str:
    record = {
        "headline": headline.text,
        "score": round(headline.score, 4),
        "truncated": headline.truncated,
        "tokens": [{"text": token.text, "span": token.span} for token in headline.tokens],
    }
    return json.dumps(record, ensure_ascii=False)


def main() -> None:
    """The `sba-run` command."""
    launch("sba-run", __name__)
