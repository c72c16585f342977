"""`sba-run`: one headline for each line of text."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal, Never

from tqdm import tqdm
from typer import Argument, Option

from .console import DeviceOption, EncodingOption, ModelOption, launch, new_app
from .headline import Headline
from .reading import STANDARD_INPUT, read_blocks
from .search import Options
from .summarizer import Summarizer

app = new_app()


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
    threads: Annotated[int, Option(help="CPU threads for the network.")] = 1,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Print one headline for each input line, and a blank line for a blank one."""
    files = files or [STANDARD_INPUT]
    options = vars(Options(beam_size, max_words, max_chars, length_penalty))
    summarizer = Summarizer(model, device, threads)
    show = _as_json if output_format == "jsonl" else str
    with _progress_bar(files, encoding) as progress:
        for path in files:
            for lines in read_blocks(path, encoding):
                headlines = summarizer.summarize_batch(lines, **options)
                if sys.stdout.isatty():
                    progress.clear()
                print("\n".join(map(show, headlines)), flush=True)
                progress.update(len(lines))


def _progress_bar(files: list[Path], encoding: str) -> "tqdm[Never]":
    """A bar that appears on a terminal once a job has run for a second."""
    typing = STANDARD_INPUT in files and sys.stdin.isatty()
    visible = sys.stderr.isatty() and not typing
    total = None
    if visible and all(path.is_file() for path in files):  # A pipe can be read only once.
        total = sum(len(lines) for path in files for lines in read_blocks(path, encoding))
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
