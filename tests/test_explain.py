"""`sba-run --explain`."""

import re

import numpy as np
import torch
from numpy.testing import assert_allclose

from helpers import NEWS, ROOT, assert_one_line_error, run
from sba_runtime.bundle import BUILT_IN
from sba_runtime.explanation import Explainer
from sba_runtime.opening import open_pipeline
from sba_runtime.options import Options
from sba_train.checkpoint import Checkpoint
from sba_train.corpus import TextPair
from sba_train.examples import Example, to_tensors


def test_the_attentions_are_the_networks():
    pipeline, _ = open_pipeline(None, "cpu", 1)
    (found,) = Explainer(pipeline, BUILT_IN).explain(NEWS[:1], Options())
    pair = TextPair(found.sentence, [token.text for token in found.headline.tokens])
    batch = to_tensors([Example.of(pair, pipeline.vocabulary)], "cpu")
    with torch.no_grad():
        expected = Checkpoint.load(ROOT / "checkpoints" / "built_in.pt").network.predict(batch)
    both = expected.attentions[0, :-1].transpose(0, 1)
    assert_allclose(found.attentions, np.stack([*both, expected.fused[0, :-1]]), atol=1e-4)
    assert_allclose(found.copying, 1 - expected.gate[0, :-1, 0].sigmoid(), atol=1e-4)


def test_the_page_stands_alone_and_text_stays_text(tmp_path):
    stories = "\n".join([NEWS[0], "", '<script>alert("x")</script> & <b>', "..."])
    result = run("sba-run", "--explain", tmp_path / "out.html", stdin=stories)
    assert result.stdout == run("sba-run", stdin=stories).stdout
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert page.count("<section>") == page.count("<svg") == page.count("<h3>Fused") == 3
    assert not re.search(r"<script|<b>|src=|href=|url\(", page)
    title = re.search("<h2>(.*?)</h2>", page)[1]
    assert re.sub("<.*?>", "", title) == result.stdout.splitlines()[0]


def test_no_file_is_lost(tmp_path):
    story, page = tmp_path / "a.txt", tmp_path / "out.html"
    story.write_text(NEWS[0])
    page.write_text("kept")
    assert_one_line_error(run("sba-run", "--explain", story, story), ".html")
    assert_one_line_error(run("sba-run", "--explain", page, page), ".html")
    assert_one_line_error(run("sba-run", "--explain", page, stdin="a\n" * 1001), "at most 1000")
    assert (story.read_text(), page.read_text()) == (NEWS[0], "kept")
    assert len(list(tmp_path.iterdir())) == 2
