"""The example service, under real servers on the loopback interface."""

import asyncio
import http.client
import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import NEWS, TEXTS, texts_of
from sba_bench.service import LOOPBACK, example_folder, measure, serving
from sba_bench.targets import service_targets
from sba_runtime.bundle import BUILT_IN


@pytest.fixture(scope="module")
def port():
    with serving(BUILT_IN, "cpu") as port:
        yield port


def send(port, body):
    connection = http.client.HTTPConnection(LOOPBACK, port, timeout=120)
    content = body if isinstance(body, bytes) else json.dumps(body)
    connection.request("POST", "/headline", content, {"Content-Type": "application/json"})
    return connection


def receive(connection):
    response = connection.getresponse()
    status, content = response.status, response.read()
    connection.close()
    return status, content


def headlines(port, texts, **options):
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda text: receive(send(port, {"text": text, **options})), texts)
        return [json.loads(content)["headline"] for _, content in answers]


def test_concurrent_requests_get_their_own_headlines(port, summarizer):
    expected = summarizer.summarize_batch(TEXTS[:40], max_chars=40)
    assert headlines(port, TEXTS[:40], max_chars=40) == texts_of(expected)


@pytest.mark.parametrize(
    "body", [b"{", b"\xff", {}, {"text": 5}, {"text": "a", "max_words": 0}, {"text": ["\ud83d"]}]
)
def test_a_bad_request_is_told_why(port, body):
    status, content = receive(send(port, body))
    assert status in (400, 422)
    assert json.loads(content)["detail"]


def test_a_large_request_is_refused_unread(port):
    connection = http.client.HTTPConnection(LOOPBACK, port, timeout=120)
    connection.request("POST", "/headline", None, {"Content-Length": "2000000"})
    assert receive(connection)[0] == 413


def test_a_full_queue_answers_503_and_recovers(port):
    slow = [{"text": NEWS[0], "max_chars": 20 + number % 40} for number in range(600)]
    sent = [send(port, body) for body in slow]
    assert {status for status, _ in map(receive, sent)} == {200, 503}
    assert headlines(port, ["Hi"]) == ["Hi"]


def test_the_benchmark_times_each_way(port, summarizer):
    rows = asyncio.run(measure(summarizer, port, TEXTS[:32], [32]))
    assert [(row["system"], row["callers"]) for row in rows] == [
        ("summarize", 1),
        ("summarize_batch", 1),
        ("asummarize", 32),
        ("http", 32),
    ]
    assert rows[-1]["sentences"] == 32 and 0 < rows[-1]["p50_ms"] <= rows[-1]["p99_ms"]
    (target,) = service_targets(rows)
    assert target["value"] == rows[2]["sentences_per_s"] / rows[1]["sentences_per_s"]


@pytest.mark.skipif(sys.platform == "win32", reason="gunicorn needs fork")
def test_gunicorn_forks_a_preloaded_model(summarizer, tmp_path):
    with socket.create_server((LOOPBACK, 0)) as listener:
        command = [sys.executable, "-m", "gunicorn", "service:app", "--preload", "--workers=2"]
        command += ["--worker-class=asgi", f"--chdir={example_folder()}"]
        command += [f"--bind=fd://{listener.fileno()}"]
        settings = os.environ | {"SBA_DEVICE": "cpu", "HOME": str(tmp_path)}
        with subprocess.Popen(command, env=settings, pass_fds=[listener.fileno()]) as server:
            try:
                found = headlines(listener.getsockname()[1], NEWS)
            finally:
                server.terminate()
    assert found == texts_of(summarizer.summarize_batch(NEWS))
