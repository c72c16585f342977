"""`sba-run` and `sba-bench`, as processes."""

import json
import os
import re
import subprocess
import sys
import time

import pytest

from helpers import NEWS, ROOT, assert_one_line_error, command, run, write_pairs
from sba_bench import cuda
from sba_runtime import DeviceError
from sba_runtime.devices import gpu_count
from sba_runtime.summarizer import open_pipeline

EXAMPLE = ROOT / "examples" / "news.txt"


def test_one_line_out_for_each_line_in(summarizer, tmp_path):
    lines = [NEWS[0], "", "   ", "\u200b", NEWS[1].replace(" ", "\u2028", 1), NEWS[2]]
    (tmp_path / "a.txt").write_text("\n".join(lines), encoding="utf-8")
    result = run("sba-run", tmp_path / "a.txt", "-", stdin=NEWS[3])
    first, *rest = (summarizer.summarize(text).text for text in NEWS[:4])
    assert result.stdout.split("\n") == [first, "", "", "", *rest, ""]
    assert (result.returncode, result.stderr) == (0, "")


def test_json_lines(summarizer):
    result = run("sba-run", "--output-format", "jsonl", "--max-chars", 30, stdin=f"{NEWS[4]}\n\n")
    story, blank = map(json.loads, result.stdout.splitlines())
    expected = summarizer.summarize(NEWS[4], max_chars=30)
    assert story["headline"] == expected.text
    assert story["score"] == pytest.approx(expected.score, abs=1e-3)
    assert [token["text"] for token in story["tokens"]] == [t.text for t in expected.tokens]
    assert blank == {"headline": "", "score": 0, "truncated": False, "tokens": []}


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["no-such.txt"], "cannot read no-such.txt"),
        ([ROOT], "cannot read"),
        ([EXAMPLE, "--model", "no-such.sba"], "no bundle at no-such.sba"),
        ([EXAMPLE, "--model", ROOT / "checkpoints" / "built_in.pt"], "sba-export"),
    ],
)
def test_errors_take_one_line(arguments, phrase):
    assert_one_line_error(run("sba-run", *arguments), phrase)


def test_a_live_pipe_is_answered_and_a_closed_one_is_quiet():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([command("sba-run")], **pipes, bufsize=0) as process:
        process.stdin.write(b"Zelmora wins\n")
        assert process.stdout.readline().strip() == b"Zelmora wins"
        process.stdout.close()
        process.stdin.write(b"Zelmora loses\n")
        process.stdin.close()
        assert process.stderr.read() == b""
    assert process.returncode != 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_long_job_shows_progress_on_a_terminal():
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([command("sba-run")], **pipes, stderr=terminal, bufsize=0) as process:
        process.stdin.write(b"One\n")
        assert process.stdout.readline() == b"One\n"
        time.sleep(1.2)  # The bar waits for a second.
        assert process.communicate(b"Two\n")[0] == b"Two\n"
    os.write(terminal, b"end")
    assert b"2 lines" in os.read(screen, 9999)


def test_a_missing_extra_is_named():
    script = "import sys; sys.modules['torch'] = None; import sba_train; sba_train.main()"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert_one_line_error(result, "torch", "[train]")


def test_latency_reports_every_stage_of_both_systems():
    output = run("sba-bench", "latency", EXAMPLE).stdout
    for stage in ("parse", "encode", "decode", "rest", "total"):
        assert re.search(rf"^{stage}( +\d+\.\d\d){{4}}$", output, re.MULTILINE)
    assert "8 of 8 headlines are the same" in output


def test_rouge_scores_the_runtimes_headlines(summarizer, tmp_path):
    pairs = [(NEWS[0], summarizer.summarize(NEWS[0]).text), (NEWS[1], "Zzz qqq")]
    output = run("sba-bench", "rouge", write_pairs(tmp_path / "a.jsonl", pairs)).stdout
    assert re.findall(r"ROUGE-. +(\S+)", output) == ["50.00"] * 3


def test_the_device_check_passes_equal_systems_and_fails_others(tiny_bundle):
    built_in, other = (open_pipeline(model, "cpu", 1)[0] for model in (None, tiny_bundle))
    lines = []
    cuda.check({"first": built_in, "second": built_in}, NEWS, lines.append)
    assert "8 of 8" in lines[-1]
    with pytest.raises(DeviceError, match="agree on only"):
        cuda.check({"first": built_in, "second": other}, NEWS, lines.append)


def test_cuda_agrees_with_the_cpu_or_says_what_is_missing():
    result = run("sba-bench", "cuda")
    if gpu_count():
        assert result.returncode == 0, result.stderr
    else:
        assert_one_line_error(result, "no NVIDIA GPU")
