"""`sba-run`, as a process."""

import json
import os
import subprocess
import sys
import textwrap
import time
from importlib.metadata import version

import pytest

from helpers import NEWS, ROOT, assert_one_line_error, command, run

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
    assert [token["copied"] for token in story["tokens"]] == [t.copied for t in expected.tokens]
    flags = {"truncated": False, "fallback": False}
    assert blank == {"headline": "", "score": 0, "tokens": [], "alternatives": [], **flags}


def test_controls(summarizer):
    arguments = ["--num-hypotheses", 3, "--copy-only", "--ban", "recall", "--ban", "fuel pump"]
    expected = summarizer.summarize(
        NEWS[2], num_hypotheses=3, copy_only=True, banned_words=["recall", "fuel pump"]
    )
    printed = run("sba-run", *arguments, stdin=NEWS[2]).stdout
    assert printed.rstrip("\n").split("\t") == [each.text for each in expected.hypotheses]


def test_each_file_is_one_article(summarizer, tmp_path):
    wrapped = "\r\n\r\n".join("\r\n".join(textwrap.wrap(text, 60)) for text in NEWS[:3])
    (tmp_path / "a.txt").write_bytes(f"OSLO (Wirex) - {wrapped}".encode("utf-16"))
    (tmp_path / "empty.txt").touch()
    files = [tmp_path / "a.txt", tmp_path / "empty.txt", "-"]
    arguments = ["--input-format", "article", "--output-format", "jsonl"]
    rows = map(json.loads, run("sba-run", *files, *arguments, stdin=NEWS[3]).stdout.splitlines())
    assert [(row["headline"], row["truncated"]) for row in rows] == [
        (summarizer.summarize(NEWS[0]).text, True),
        ("", False),
        (summarizer.summarize(NEWS[3]).text, False),
    ]


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["no-such.txt"], "cannot read no-such.txt"),
        ([EXAMPLE, "--threads", 0], "threads must be"),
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


def test_rows_of_a_live_table_are_answered_as_they_end():
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([command("sba-run"), "--field", "text"], **pipes, bufsize=0) as process:
        process.stdin.write(b'id,text\n1,Zelmora wins\n\n2,"Zelmora\n')
        assert process.stdout.readline() == b"id,text,headline,error\n"
        assert process.stdout.readline() == b"1,Zelmora wins,Zelmora wins,\n"
        assert process.communicate(b'loses"\n')[0] == b'2,"Zelmora\nloses",Zelmora loses,\n'


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_a_stopped_job_leaves_the_output_as_it_was(tmp_path):
    (tmp_path / "out.txt").write_text("earlier")
    arguments = [command("sba-run"), "-o", tmp_path / "out.txt"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"Zelmora wins\n")
        while not any(path.stat().st_size for path in tmp_path.glob(".*")):
            assert process.poll() is None
            time.sleep(0.05)
        process.terminate()
        process.wait()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_info_names_the_provider_and_the_model():
    printed = run("sba-run", "--info", "--device", "cpu").stdout
    facts = dict(line.split(maxsplit=1) for line in printed.splitlines())
    assert (facts["device"], facts["provider"]) == ("cpu", "CPUExecutionProvider")
    assert facts["spacy"] == version("spacy")
    assert facts["model"].startswith("built-in")
    assert facts["cuda"] == "works" or "install" in facts["cuda"]


def test_info_says_how_to_repair_half_an_onnxruntime(tmp_path, monkeypatch):
    """Uninstalling one of its two builds leaves a folder like this."""
    (tmp_path / "onnxruntime").mkdir()
    (tmp_path / "onnxruntime" / "__init__.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    result = run("sba-run", "--info")
    assert_one_line_error(result, "pip uninstall -y onnxruntime onnxruntime-gpu")
    assert "built-in" in result.stdout


def test_a_missing_extra_is_named():
    script = "import sys; sys.modules['torch'] = None; import sba_train; sba_train.main()"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert_one_line_error(result, "torch", "[train]")


def test_torch_is_not_imported_even_where_it_is_installed():
    script = "import atexit, sys; atexit.register(lambda: print('torch.nn' in sys.modules))"
    script += "; from sba_runtime.cli import main; main()"
    output = subprocess.check_output([sys.executable, "-c", script, EXAMPLE], text=True)
    assert output.splitlines()[len(NEWS) :] == ["False"]
