"""`sba-bench`. Each command imports its own heavy needs, so `cuda` runs on a plain install."""

from pathlib import Path
from statistics import fmean
from typing import Annotated

import onnxruntime
from typer import Argument

from sba_runtime import Summarizer
from sba_runtime.bundle import BUILT_IN
from sba_runtime.console import DeviceOption, EncodingOption, ModelOption, new_app
from sba_runtime.errors import InputError
from sba_runtime.search import Options
from sba_runtime.summarizer import open_pipeline
from sba_train.pairs import read_pairs

from . import cuda, timing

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
    text: TextArgument = timing.SENTENCES,
    model: ModelOption = None,
    device: DeviceOption = "cpu",
    beam_size: int = Options.beam_size,
    threads: int = 1,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Time one sentence at a time, by stage, beside eager PyTorch with stock spaCy."""
    from .baseline import eager_pipeline

    options = Options(beam_size)
    texts = timing.read_sentences(text, encoding)
    runtime, place = open_pipeline(model, device, threads)
    systems = {
        f"runtime ({place})": runtime,
        "eager PyTorch (cpu)": eager_pipeline(model or BUILT_IN, threads),
    }
    results = timing.time_in_turns(systems, texts, options)
    ours, theirs = (timings.percentile(timing.TOTAL, 50) for timings in results.values())
    print(f"{_describe(texts)}; beam {beam_size}; threads: {threads}")
    print(timing.table(results))
    print(f"The runtime is {theirs / ours:.2f} times as fast at p50, end to end.")
    print(f"{timing.same_headlines(results)} of {len(texts)} headlines are the same.")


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


@app.command(name="cuda")
def check_cuda(
    text: TextArgument = timing.SENTENCES,
    model: ModelOption = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Check that CUDA writes the CPU's headlines, and time both. Fails without a GPU."""
    texts = timing.read_sentences(text, encoding)
    on_gpu, _ = open_pipeline(model, "cuda", threads=1)
    on_cpu, _ = open_pipeline(model, "cpu", threads=1)
    print(_describe(texts))
    cuda.check({"cpu": on_cpu, "cuda": on_gpu}, texts, print)


def _describe(texts: list[str]) -> str:
    words = fmean(len(text.split()) for text in texts)
    return f"{len(texts)} sentences of {words:.0f} words; ONNX Runtime {onnxruntime.__version__}"
