"""Train the built-in spaCy parser on trees that a larger spaCy pipeline labels.

python recipes/train_parser.py text.jsonl.gz more.jsonl.gz --dev dev.jsonl.gz --out parser/
"""

import random
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, cast

import spacy
import typer
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, minibatch_by_words
from spacy.util import compile_infix_regex
from thinc.api import Adam, fix_random_seed
from tqdm import tqdm

from sba_runtime.records import read_records
from sba_runtime.token_network import parameter, parser_model

PARSER = {
    "min_action_freq": 30,
    "model": {
        "@architectures": "spacy.TransitionBasedParser.v2",
        "state_type": "parser",
        "extra_state_tokens": False,
        "hidden_width": 64,
        "maxout_pieces": 2,
        "use_upper": True,
        "tok2vec": {
            "@architectures": "spacy.Tok2Vec.v2",
            "embed": {
                "@architectures": "spacy.MultiHashEmbed.v2",
                "width": 64,
                "attrs": ["NORM", "PREFIX", "SUFFIX", "SHAPE"],
                "rows": [5000, 250, 1500, 250],
                "include_static_vectors": False,
            },
            "encode": {
                "@architectures": "spacy.MaxoutWindowEncoder.v2",
                "width": 64,
                "depth": 3,
                "window_size": 1,
                "maxout_pieces": 3,
            },
        },
    },
}
CASINGS: dict[Callable[[str], str], float] = {str: 0.62, str.lower: 0.32, str.upper: 0.06}
BATCH_WORDS = 1500
LEARNING_RATE = 0.003


def read_texts(paths: list[Path]) -> list[str]:
    """Every distinct `source` of the files."""
    sources = (row.fields["source"] for path in paths for row in read_records(path, ["source"]))
    return list(dict.fromkeys(" ".join(source.split()) for source in sources if source.strip()))


def recased_example(student: Language, tree: Doc, casing: Callable[[str], str]) -> Example:
    """Pair the teacher's tree with the student's own tokens for the recased text."""
    reference = Doc(
        student.vocab,
        words=[casing(token.text) for token in tree],
        spaces=[bool(token.whitespace_) for token in tree],
        heads=[token.head.i for token in tree],
        deps=[token.dep_ for token in tree],
    )
    return Example(student.make_doc(reference.text), reference)


def batches(student: Language, trees: list[Doc]) -> Iterator[list[Example]]:
    """Endless shuffled batches, each text in a casing drawn afresh."""

    def examples() -> Iterator[Example]:
        while True:
            for tree in random.sample(trees, len(trees)):
                (casing,) = random.choices(list(CASINGS), list(CASINGS.values()))
                yield recased_example(student, tree, casing)

    return iter(minibatch_by_words(examples(), size=BATCH_WORDS))


def agreement(student: Language, trees: list[Doc], casing: Callable[[str], str]) -> float:
    """The share of the teacher's heads, punctuation aside, that the student finds too."""
    agreed = total = 0
    for tree, parse in zip(trees, student.pipe(casing(tree.text) for tree in trees), strict=True):
        heads = {token.idx: token.head.idx for token in parse}
        words = [token for token in tree if not token.is_punct]
        agreed += sum(heads.get(token.idx) == token.head.idx for token in words)
        total += len(words)
    return agreed / total


def round_to_half_precision(student: Language) -> None:
    """Let export store its copy of the token network in half the space."""
    for layer in parser_model(student).walk():
        for name in layer.param_names:
            weights = parameter(layer, name)
            weights[...] = weights.astype("float16")


def adjust_tokenizer(student: Language) -> None:
    """Split more marks, and spare plain words the rules, none of which would split them."""
    tokenizer = cast(Any, student.tokenizer)
    # Stock rules leave `arrival"—a` in one piece, and a headline would copy its stray quote.
    infixes = [r'["“”()]|—|--+', *(student.Defaults.infixes or ())]
    tokenizer.infix_finditer = compile_infix_regex(infixes).finditer
    tokenizer.token_match = re.compile(r"[A-Za-z]+$").match


def main(
    texts: Annotated[list[Path], typer.Argument(help="JSON Lines with a `source` field.")],
    dev: Annotated[Path, typer.Option(help="Sentences on which to measure agreement.")],
    out: Annotated[Path, typer.Option(help="Folder for the pipeline.")],
    teacher: str = "en_core_web_md",
    steps: int = 16_000,
    processes: Annotated[int, typer.Option(help="Processes that label the texts.")] = 2,
) -> None:
    """Train a small dependency parser that reads text in any casing."""
    fix_random_seed(0)
    labeller = spacy.load(teacher, enable=["tok2vec", "parser"])
    dev_trees = list(labeller.pipe(read_texts([dev])))
    sources = read_texts(texts)
    trees = []
    labelled = labeller.pipe(sources, n_process=processes, batch_size=128)
    for tree in tqdm(labelled, "labelling", len(sources), mininterval=5):
        tree.tensor = tree.tensor[:0].copy()  # The teacher's vectors would take gigabytes.
        trees.append(tree)

    student = spacy.blank(labeller.meta["lang"])
    student.add_pipe("parser", config=PARSER)
    sample = random.sample(trees, min(len(trees), 5000))
    student.initialize(lambda: [recased_example(student, tree, str) for tree in sample])
    rates = [LEARNING_RATE * min((n + 1) / 100, 1 - n / (steps + 1)) for n in range(steps + 1)]
    optimizer = Adam(rates, L2=0.01, use_averages=False)
    stream = batches(student, trees)
    for step in tqdm(range(1, steps + 1), "training", mininterval=30):
        student.update(next(stream), sgd=optimizer)
        optimizer.step_schedules()
        if step == steps:
            round_to_half_precision(student)
        if step % 1000 == 0 or step == steps:
            scores = [f"{agreement(student, dev_trees, casing):.2%}" for casing in CASINGS]
            tqdm.write(f"step {step}: heads agree as written, lower, upper: {', '.join(scores)}")

    adjust_tokenizer(student)
    student.meta.update(
        name="sba_parser",
        license="Trained on research-only text",
        description=f"Dependency parser trained on news text model-labelled by {teacher}.",
    )
    # The strings seen in training are a copy of the corpus's words, and parsing needs none.
    student.to_disk(out, exclude=["strings"])
    (out / "vocab" / "strings.json").write_text("[]")
    for licence in Path(labeller.path or teacher).glob("LICENSE*"):
        shutil.copy(licence, out / f"{licence.name}_OF_TEACHER")


if __name__ == "__main__":
    typer.run(main)
