"""`sba-run` on several cores."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from helpers import command, run
from sba_bench.texts import SENTENCES
from sba_runtime.pipeline import shares
from sba_runtime.search import BATCH_SIZE

LINES = [*SENTENCES.read_text().splitlines(), "", "Zelmora wins"]
INPUT = "\n".join(LINES) + "\n"
forks = pytest.mark.skipif(sys.platform != "linux", reason="workers start late without a fork")


@pytest.fixture(scope="module")
def expected(summarizer):
    return [summarizer.summarize(line, max_words=7).text for line in LINES]


@contextmanager
def busy_once(**options):
    """A live `sba-run` that has started its worker and answered all that it was sent."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    arguments = [command("sba-run"), "--threads", "2", "--device", "cpu"]
    with psutil.Popen(arguments, **pipes, encoding="utf-8", **options) as process:
        process.stdin.write(INPUT)
        process.stdin.flush()
        for _ in LINES:
            assert process.stdout.readline().endswith("\n")
        (worker,) = process.children()
        yield process, worker


@pytest.mark.parametrize("count", [0, 1, 2 * BATCH_SIZE - 1, 2 * BATCH_SIZE, 101])
def test_shares_are_even_and_lose_nothing(count):
    texts = list(map(str, range(count)))
    parts = shares(texts, 3)
    assert [text for part in parts for text in part] == texts
    assert len(parts) == max(1, min(3, count // BATCH_SIZE))
    assert max(map(len, parts)) - min(map(len, parts)) <= 1


def test_workers_keep_the_order_and_the_options(expected):
    result = run("sba-run", "--threads", 3, "--max-words", 7, stdin=INPUT)
    assert (result.stdout.splitlines(), result.stderr) == (expected, "")


def test_workers_that_are_not_forked_do_too(expected):
    script = (
        "from sba_runtime import cli, workers; workers._START_METHOD = 'spawn';"
        "workers._LINES_WORTH_A_START['spawn'] = 1; cli.main()"
    )
    arguments = [sys.executable, "-c", script, "--threads", "2", "--max-words", "7"]
    assert subprocess.check_output(arguments, input=INPUT, text=True).splitlines() == expected


@forks
def test_a_dead_worker_is_a_one_line_error():
    with busy_once() as (process, worker):
        worker.kill()
        _, errors = process.communicate(INPUT, timeout=60)
    assert process.returncode == 1
    assert errors.count("\n") == 1
    assert "worker process died" in errors


@forks
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_no_worker_outlives_the_command(how):
    with busy_once() as (process, worker):
        if how == signal.SIGINT:  # Ctrl-C reaches both.
            worker.send_signal(how)
        process.send_signal(how)
        # The pipes close only when the worker has ended too.
        output, errors = process.communicate(timeout=60)
    assert output == ""
    assert "Traceback" not in errors


@forks
def test_it_goes_on_alone_where_workers_cannot_start(expected):
    limited = f'ulimit -n 32; exec "{command("sba-run")}" --threads 16 --max-words 7'
    output = subprocess.check_output(limited, shell=True, input=INPUT, text=True, timeout=120)
    assert output.splitlines() == expected
