"""The parser's graph and NumPy loop, against stock spaCy."""

import random

import numpy as np
import pytest
import spacy

from helpers import NEWS
from sba_bench.texts import SENTENCES
from sba_export.parser_graph import can_export, token_graph
from sba_runtime.devices import open_session
from sba_runtime.opening import open_pipeline
from sba_runtime.parsing import Parser
from sba_runtime.token_network import parameter, parser_model
from sba_runtime.transitions import GreedyParser

TEXTS = SENTENCES.read_text().splitlines()


def random_parser(pieces=3, depth=2, **changes):
    """An untrained pipeline of the exportable kind, in other sizes than the built-in one."""
    embed = {"attrs": ["LOWER", "SHAPE"], "rows": [50, 7], "include_static_vectors": False}
    encode = {"depth": depth, "window_size": 1, "maxout_pieces": 2}
    tokens = {
        "@architectures": "spacy.Tok2Vec.v2",
        "embed": {"@architectures": "spacy.MultiHashEmbed.v2", "width": 8, **embed},
        "encode": {"@architectures": "spacy.MaxoutWindowEncoder.v2", "width": 8, **encode},
    }
    nlp = spacy.blank("en")
    model = {"hidden_width": 24, "maxout_pieces": pieces, "tok2vec": tokens, **changes}
    component = nlp.add_pipe("parser", config={"model": model})
    for label in ("nsubj", "dobj", "dep"):
        component.add_label(label)
    nlp.initialize()
    draw = np.random.default_rng(0)
    for layer in parser_model(nlp).walk():
        for name in layer.param_names:
            weights = parameter(layer, name)
            noise = draw.standard_normal(weights.shape)
            # With rows that sum to zero, no move wins whatever the tokens are.
            weights[...] = noise - noise.mean(-1, keepdims=True) if name == "W" else 1 + noise / 9
    parser_model(nlp).attrs["unseen_classes"].clear()
    return nlp


def test_the_built_in_parser_gives_spacys_trees(parser):
    draw = random.Random(0)
    words = " ".join(NEWS).split()
    salads = [" ".join(draw.choices(words, k=draw.randrange(60))) for _ in range(40)]
    texts = [*TEXTS, "", "One", "", " ".join(NEWS), *salads]
    texts += [*map(str.lower, NEWS), *map(str.upper, NEWS)]
    fast = open_pipeline(None, "cpu", threads=1)[0].parser
    assert isinstance(fast.annotate, GreedyParser)
    expected = parser.parse(texts)
    assert fast.parse(texts) == expected
    assert [fast.parse([text])[0] for text in texts] == expected


@pytest.mark.parametrize(("pieces", "depth"), [(1, 1), (3, 2)])
def test_other_sizes_give_spacys_trees(tmp_path, pieces, depth):
    stock, fast = (Parser(random_parser(pieces, depth)) for _ in range(2))
    assert can_export(fast.nlp)
    (tmp_path / "tokens.onnx").write_bytes(token_graph(fast.nlp).SerializeToString())
    fast.annotate = GreedyParser(fast.nlp, open_session(tmp_path / "tokens.onnx", "cpu"))
    expected = stock.parse(TEXTS[:30])
    assert len({tuple(parsed.heads[:8]) for parsed in expected}) > 5
    assert fast.parse(TEXTS[:30]) == expected


@pytest.mark.parametrize("changes", [{"extra_state_tokens": True}, {"use_upper": False}])
def test_a_parser_that_the_loop_would_misread_is_left_to_spacy(changes):
    assert not can_export(random_parser(**changes))
