"""Small models and sentences that several test files use."""

import json
import subprocess
import sysconfig
from pathlib import Path

import torch

from sba_runtime.features import collate, encode
from sba_runtime.rules import Rules
from sba_runtime.search import finished
from sba_runtime.sentence import Sentence
from sba_runtime.vocabulary import SPECIAL_WORDS, Vocabulary
from sba_train.corpus import Example, to_tensors
from sba_train.network import NetworkConfig, Sba

ROOT = Path(__file__).parent.parent
NEWS = (ROOT / "examples" / "news.txt").read_text().splitlines()
VOCABULARY = Vocabulary([*SPECIAL_WORDS, "cats", "chase", "mice"], ["big", "0.0"], ["dep", "ROOT"])


def sentence(text, heads=None):
    """Words split at spaces; without `heads`, each hangs on the one before it."""
    words = text.split()
    heads = heads or [max(place - 1, 0) for place in range(len(words))]
    count = len(words)
    return Sentence(words, [(0, 0)] * count, [True] * count, heads, ["dep"] * count)


def tiny_network(seed=0, vocabulary=VOCABULARY, width=6):
    """Random weights, large enough that every part matters."""
    torch.manual_seed(seed)
    sizes = len(vocabulary.keys), vocabulary.output_size, len(vocabulary.labels)
    network = Sba(NetworkConfig(*sizes, 1, width, 4, 3, 5, 4, 3)).eval()
    for parameter in network.parameters():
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
