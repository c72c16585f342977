import re

import numpy as np
import pytest

from helpers import NEWS, assert_one_line_error, run, write_pairs
from sba_bench.rouge import Scorer, intervals
from sba_train.pairs import Pair, Row


def scorer(source, *references, copies=1):
    return Scorer([Pair.of(Row(1, source, list(references)))] * copies)


def means(output, name):
    line = next(line for line in output.splitlines() if line.startswith(str(name)))
    return [float(value) for value in re.findall(r"([\d.]+) \(", line)]


def test_in_numbers():
    # One row shares 2 of 2 and 2 of 4 words, and 1 of 1 and 1 of 3 pairs. The other is empty.
    rows = scorer("X", "Bank cuts 5 rates", copies=2).rows(["Banks cut", ""])
    assert rows.mean(axis=0) == pytest.approx([100 / 3, 25, 100 / 3])


def test_the_best_reference_counts():
    assert scorer("X", "Rain falls", "Bank cuts rates").rows(["Bank cuts rates"]).min() == 100


def test_a_converted_reference_scores_full_marks_against_itself():
    text = "<unk> 's firm -lrb- ab -rrb- did n't pay ##.# mln on the #th day"
    masked = scorer(text + " .", text)
    assert masked.rows(masked.pairs[0].targets).min() == masked.rows([text]).min() == 100


@pytest.mark.parametrize(
    "text", ["央行宣布降息", "Банк снизил ставку", "बैंक ने दर घटाई", "Öl für Zürich"]
)
def test_any_script_scores_full_marks_against_itself(text):
    assert scorer(text, text).rows([text]).min() == 100


def test_natural_lower_case_text_scores_full_marks_against_itself():
    text = "city won't pay (again)"
    assert scorer(text, text).rows([text]).min() == 100


def test_chinese_is_scored_by_character():
    chinese = scorer("今天央行宣布降息。市场随后上涨", "央行降息")
    # 3 of 3 and 3 of 4 characters; 1 of 2 and 1 of 3 pairs.
    assert chinese.rows(["央行 息。"])[0] == pytest.approx([600 / 7, 40, 600 / 7])
    assert chinese.lead() == ("lead-8 characters", ["今天央行宣布降息"])


def test_intervals_are_seeded_and_as_wide_as_theory_says():
    rows = np.random.default_rng(0).normal(30, 20, (1600, 1))
    ((mean, low, high),) = intervals(rows, seed=1)
    assert (mean - low, high - mean) == pytest.approx((0.98, 0.98), abs=0.12)
    assert (intervals(rows, 1) == intervals(rows, 1)).all()
    assert (intervals(rows, 1) != intervals(rows, 2)).any()


def test_the_command_scores_a_model(summarizer, tmp_path):
    pairs = [(NEWS[1], summarizer.summarize(NEWS[1]).text), ("", "Zzz qqq"), (NEWS[2], "")]
    path = write_pairs(tmp_path / "a.jsonl", pairs)
    assert means(run("sba-bench", "rouge", path).stdout, "built-in") == [50] * 3
    unchecked = run("sba-bench", "rouge", path, "--no-checks").stdout
    assert "no checks" in unchecked
    assert means(unchecked, "built-in")[0] > 25


def test_the_command_scores_a_file_against_parallel_references(tmp_path):
    texts = {
        "source": "a b c d e f g h i j\nk\n",
        "one": "a b c d e f g h\nx\n",
        "two": "y z\nv w\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    arguments = [tmp_path / "source", "--targets", tmp_path / "one", "--targets", tmp_path / "two"]
    output = run("sba-bench", "rouge", *arguments, "--outputs", tmp_path / "two").stdout
    assert (means(output, tmp_path / "two"), means(output, "lead-8")) == ([100] * 3, [50] * 3)
    assert "up to 2 references" in output and "Porter stemming" in output and "seed 0" in output
    (tmp_path / "short").write_text("a\n")
    short = run("sba-bench", "rouge", *arguments, "--outputs", tmp_path / "short")
    assert_one_line_error(short, "has 1 lines, but there are 2 pairs")
