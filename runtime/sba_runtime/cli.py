"""`sba-run`: one headline for each line of text."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal, Never

from tqdm import tqdm
from typer import Argument, Option

from . import page
from .bundle import BUILT_IN
from .cleaning import MAX_SCANNED
from .console import DeviceOption, EncodingOption, ModelOption, hide_torch, launch, new_app
from .errors import InputError, OptionError
from .explanation import Explainer
from .files import replacing
from .headline import Headline, Hypothesis
from .options import Options
from .reading import STANDARD_INPUT, read_blocks, read_story
from .summarizer import check_threads, open_pipeline
from .workers import Workers, usable_cores

app = new_app()
_DEFAULT_CORES = 8
_MOST_EXPLAINED = 1000  # A page of about 20 MB.


@app.command()
def run(
    files: Annotated[
        list[Path] | None,
        Argument(help="Text files. None, or -, is standard input."),
    ] = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
    input_format: Annotated[
        Literal["lines", "article"], Option(help="A story on each line, or one in each file.")
    ] = "lines",
    output_format: Annotated[
        Literal["text", "jsonl"], Option(help="jsonl adds scores and tokens.")
    ] = "text",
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
    encoding: EncodingOption = "utf-8",
) -> None:
    """Print one line for each story, and a blank line for a blank one."""
    files = files or [STANDARD_INPUT]
    options = Options(
        beam_size, max_words, max_chars, length_penalty, num_hypotheses, copy_only, ban or ()
    )
    cores = min(usable_cores(), _DEFAULT_CORES) if threads is None else threads
    check_threads(cores)
    if explain:
        _check_page(explain, files)

    def blocks() -> Iterator[list[str]]:
        for path in files:
            if input_format == "article":
                yield [read_story(path, encoding, MAX_SCANNED)]
            else:
                yield from read_blocks(path, encoding)

    job = _Job(model, device, options, _as_json if output_format == "jsonl" else _as_text)
    if job.device != "cpu":
        cores = 1  # A CUDA context does not survive a fork.
    with ExitStack() as stack:
        if explain:
            file = stack.enter_context(replacing(explain))
            answer = _explaining(job, file)
        else:
            answer = stack.enter_context(Workers(job, cores)).run
        progress = stack.enter_context(_progress_bar(files, blocks))
        for texts in blocks():
            answers = answer(texts)
            if sys.stdout.isatty():
                progress.clear()
            print("\n".join(answers), flush=True)
            progress.update(len(texts))


class _Job:
    """Stories to output lines. Unpickling one loads the model again."""

    def __init__(
        self, model: Path | None, device: str, options: Options, show: Callable[[Headline], str]
    ) -> None:
        self.model = model or BUILT_IN
        hide_torch(self.model)
        self.pipeline, self.device = open_pipeline(self.model, device, threads=1)
        self.options = options
        self.show = show

    def __reduce__(self) -> tuple[Any, ...]:
        return _Job, (self.model, self.device, self.options, self.show)

    def __call__(self, texts: list[str]) -> list[str]:
        return list(map(self.show, self.pipeline.stream(texts, self.options)))


def _check_page(path: Path, files: list[Path]) -> None:
    """`sba-run --explain a.txt b.txt` must not overwrite a story."""
    if path.suffix.lower() not in (".html", ".htm") or path.resolve() in map(Path.resolve, files):
        raise OptionError(f"--explain needs the name of an .html page to write, not {path}")
    if path.is_dir() or not path.parent.is_dir():
        raise OptionError(f"cannot write {path}: it is a folder, or its folder is missing")


def _explaining(job: _Job, file: BinaryIO) -> Callable[[list[str]], list[str]]:
    """A job that also writes the page."""
    explainer = Explainer(job.pipeline, job.model)
    done = 0
    file.write(page.HEAD.encode())

    def answer(texts: list[str]) -> list[str]:
        nonlocal done
        if done + len(texts) > _MOST_EXPLAINED:
            raise InputError(
                f"--explain takes at most {_MOST_EXPLAINED} texts; no page was written"
            )
        answers = []
        for explanation in explainer.explain(texts, job.options):
            done += 1
            file.write(page.section(done, explanation).encode())
            answers.append(job.show(explanation.headline))
        return answers

    return answer


def _progress_bar(files: list[Path], blocks: Callable[[], Iterable[list[str]]]) -> "tqdm[Never]":
    """A bar that appears on a terminal once a job has run for a second."""
    typing = STANDARD_INPUT in files and sys.stdin.isatty()
    visible = sys.stderr.isatty() and not typing
    total = None
    if visible and all(path.is_file() for path in files):  # A pipe can be read only once.
        total = sum(map(len, blocks()))
    tqdm.monitor_interval = 0  # Its thread would be running when workers are forked.
    return tqdm(total=total, unit=" lines", delay=1, leave=False, disable=not visible)


def _as_text(headline: Headline) -> str:
    return "\t".join(map(str, headline.hypotheses))


def _as_json(headline: Headline) -> str:
    def record(each: Hypothesis) -> dict[str, Any]:
        tokens = [{"text": t.text, "copied": t.copied, "span": t.span} for t in each.tokens]
        return {"headline": each.text, "score": round(each.score, 4), "tokens": tokens}

    flags = {"truncated": headline.truncated, "fallback": headline.fallback}
    alternatives = {"alternatives": list(map(record, headline.alternatives))}
    return json.dumps(record(headline) | flags | alternatives, ensure_ascii=False)


def main() -> None:
    """The `sba-run` command."""
    launch("sba-run", __name__)
