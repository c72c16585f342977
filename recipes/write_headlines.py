"""Have flan-t5-base write headlines for sentences that have none, as training pairs.

The sentences most like those of `--like` come first. A headline is kept only if it adds no name and
no figure, and passes the runtime's checks. Needs the `peers` extra.
"""

import json
import math
import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from tqdm import tqdm

from sba_bench.ctranslate_peers import Flan, convert_flan
from sba_runtime.files import replacing
from sba_runtime.opening import open_pipeline
from sba_runtime.pipeline import Pipeline
from sba_runtime.records import read_records
from sba_runtime.rendering import Draft, find_places
from sba_runtime.sentence import Sentence
from sba_runtime.spelling import fold_all
from sba_runtime.vetting import Vetter
from sba_train import gigaword

MODEL = "google/flan-t5-base"
PROMPT = "Briefly summarize this sentence: "  # On lower-case text, this gives a wire's style.
SOURCE_WORDS = range(12, 56)
HEADLINE_WORDS = range(2, 17)
AT_ONCE = 1024


def sources(paths: Iterable[Path]) -> list[str]:
    return [row.fields["source"] for path in paths for row in read_records(path, ["source"])]


def most_alike_first(pool: list[str], like: list[str]) -> list[str]:
    """Rank by how much likelier a sentence's words are in `like` than in the pool."""

    def words(text: str) -> list[str]:
        return re.findall(r"[a-z]+", text.lower())

    ours, all_ = (Counter(word for text in each for word in words(text)) for each in (like, pool))
    scale = ours.total() / all_.total()

    def likeness(text: str) -> float:
        ratios = [math.log((ours[word] + 1) / (all_[word] * scale + 1)) for word in words(text)]
        return fmean(ratios or [0])

    return sorted(pool, key=likeness, reverse=True)


def natural(text: str, source: str) -> str:
    """A text as training will read it, going by its source's style."""
    masked = gigaword.is_masked(source)
    return gigaword.to_natural(text, masked=masked) if gigaword.is_tokenised(source) else text


def adds_no_name(word: str, sentence: Sentence) -> bool:
    """True for a mark, for "iran" from "Iranian", and for "u.n." from "United Nations"."""
    letters = word.replace(".", "")
    if not letters.isalpha():
        return word in (",", ":", ";", "'", "'s")
    initials = "".join(key[0] for key in sentence.keys)
    shortened = 2 <= len(letters) <= 3 and letters in initials
    return shortened or any(key[:4] == letters[:4] for key in sentence.keys)


def is_faithful(headline: str, sentence: Sentence, pipeline: Pipeline) -> bool:
    words = pipeline.parser.split(headline.removesuffix("."))
    places = find_places(fold_all(words), sentence.keys)
    new = (word for word, place in zip(words, places, strict=True) if place is None)
    return (
        len(words) in HEADLINE_WORDS
        and all(pipeline.vocabulary.is_common(word) or adds_no_name(word, sentence) for word in new)
        and not Vetter(sentence).fault(Draft(headline, words, places))
    )


def faithful_pairs(texts: list[str], written: list[str], pipeline: Pipeline) -> Iterable[bytes]:
    sentences = pipeline.parser.parse([natural(text, text) for text in texts])
    for text, headline, sentence in zip(texts, written, sentences, strict=True):
        if is_faithful(natural(headline, text), sentence, pipeline):
            yield json.dumps({"source": text, "target": headline}).encode() + b"\n"


def main(
    files: Annotated[list[Path], typer.Argument(help="JSON Lines with `source`.")],
    like: Annotated[list[Path], typer.Option(help="The main training pairs. Repeatable.")],
    out: Annotated[Path, typer.Option()],
    count: Annotated[int, typer.Option(help="Sentences to try.")],
    threads: int = 1,
) -> None:
    usable = (text for text in sources(files) if len(text.split()) in SOURCE_WORDS)
    pool = [text for text in dict.fromkeys(usable) if "<unk>" not in text]
    chosen = most_alike_first(pool, sources(like))[:count]
    pipeline, _ = open_pipeline(None, "cpu", 1)
    with tempfile.TemporaryDirectory() as scratch, replacing(out) as file:
        convert_flan(Path(scratch, "flan"), MODEL)
        flan = Flan(Path(scratch, "flan"), threads)
        for start in tqdm(range(0, len(chosen), AT_ONCE), "writing", disable=None):
            texts = chosen[start : start + AT_ONCE]
            written = flan.answer([PROMPT + text.lower() for text in texts], beam_size=1)
            file.writelines(faithful_pairs(texts, written, pipeline))


if __name__ == "__main__":
    typer.run(main)
