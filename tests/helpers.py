"""Small models and sentences that several test files use."""

import json
import random
import subprocess
import sysconfig
from pathlib import Path

import torch
from typer.testing import CliRunner

from sba_bench.texts import SENTENCES
from sba_runtime.features import collate, encode
from sba_runtime.rules import Rules
from sba_runtime.search import finished
from sba_runtime.sentence import Sentence
from sba_runtime.vocabulary import SPECIAL_WORDS, Vocabulary
from sba_train.checkpoint import Checkpoint
from sba_train.cli import app
from sba_train.examples import Example, to_tensors
from sba_train.network import NetworkConfig, Sba
from sba_train.pairs import PairFile

ROOT = Path(__file__).parent.parent
NEWS = (ROOT / "examples" / "news.txt").read_text().splitlines()
TEXTS = NEWS + SENTENCES.read_text().splitlines()
VOCABULARY = Vocabulary([*SPECIAL_WORDS, "cats", "chase", "mice"], ["big", "0.0"], ["dep", "ROOT"])


def texts_of(headlines):
    return [headline.text for headline in headlines]


def sentence(text, heads=None):
    """Words split at spaces; without `heads`, each hangs on the one before it."""
    words = text.split()
    heads = heads or [max(place - 1, 0) for place in range(len(words))]
    count = len(words)
    return Sentence(words, [(0, 0)] * count, [True] * count, heads, ["dep"] * count)


def tiny_network(seed=0, vocabulary=VOCABULARY, width=6, **config):
    """Random weights, large enough that every part matters."""
    torch.manual_seed(seed)
    sizes = len(vocabulary.keys), vocabulary.output_size, len(vocabulary.labels)
    network = Sba(NetworkConfig(*sizes, 1, width, 4, 3, 5, 4, 3, **config)).eval()
    for parameter in network.parameters():
        if parameter.requires_grad:
            torch.nn.init.normal_(parameter, std=0.7)
    return network.requires_grad_(False)


def training_batch(sentences, targets):
    examples = [
        Example(encode(source, VOCABULARY), target, 0)
        for source, target in zip(sentences, targets, strict=True)
    ]
    return to_tensors(examples, torch.device("cpu"))


def search(engine, sentences, options):
    """For each sentence, its finished hypotheses as (ids, score), best first."""
    sources = [encode(source, VOCABULARY) for source in sentences]
    tables = Rules(VOCABULARY).tables(sentences, sources, options)
    result = engine.search(engine.encode(collate(sources), options), tables, options)
    return [list(finished(result, row, VOCABULARY.id_count)) for row in range(len(sources))]


def write_pairs(path, pairs):
    rows = (json.dumps({"source": source, "target": target}) for source, target in pairs)
    path.write_text("\n".join(rows) + "\n")
    return path


def read_pairs(path, *parallel, **layout):
    return list(PairFile(path, parallel, **layout).pairs())


def invented_pairs(count, seed, verbs=(("bought", "buys"), ("sold", "sells"), ("lost", "loses"))):
    """Headlines that need a generated verb, and a copied name and figure never seen before."""
    draw = random.Random(seed)
    for _ in range(count):
        name = "".join(draw.choice("bdfgklmz") + draw.choice("aeiou") for _ in range(4)).title()
        (past, present), goods = (
            draw.choice(verbs),
            draw.choice(["ships", "farms", "shops", "mines"]),
        )
        figure, other = (f"{number / 10}" for number in draw.sample(range(10, 100), 2))
        opening = draw.choice(["", "On Monday, ", f"After {other} years, "])
        yield (
            f"{opening}{name} {past} {figure} million {goods}, a spokesman said.",
            f"{name} {present} {figure} million {goods}",
        )


def train(*arguments):
    """Run `sba-train` in this process; return what it said."""
    arguments = [*map(str, arguments), "--threads", "1", "--device", "cpu"]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def weights(path):
    return Checkpoint.load(path).network.state_dict()


def same_weights(first, second):
    ours, theirs = weights(first), weights(second)
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


def command(name):
    return Path(sysconfig.get_path("scripts"), name)


def run(name, *arguments, stdin=""):
    """Run an installed command as a user would."""
    return subprocess.run(
        [command(name), *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def assert_one_line_error(result, *phrases):
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for phrase in phrases:
        assert phrase in result.stderr


_AWKWARD = [
    *"\0\t\r\n\x0c\x1b\x85\xa0\xad\u0301\u200b\u200d\u2028\u202e\ufeff\ud83d\"',;|=<>-.İßŉﬁ中😀",
    *("\r\n", "-\n", "  ", "e\u0301", "\u1100\u1161", "http://", " (AP) - ", "n't", " not ", "$1"),
]


def any_text(draw):
    """Any code points, or a news sentence with some of them in it."""

    def piece():
        limit = draw.choice([0x80, 0x800, 0x10000, 0x110000])
        return draw.choice([chr(draw.randrange(limit)), draw.choice(_AWKWARD), " "])

    parts = list(draw.choice(["", draw.choice(TEXTS)]))
    for _ in range(draw.choice([0, 1, 5, 40, 200])):
        parts.insert(draw.randint(0, len(parts)), piece() * draw.choice([1] * 30 + [3, 400]))
    return "".join(parts)
