"""Time `asummarize`, and the example service over HTTP, under a fixed number of callers."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path

from sba_runtime import SbaError, Summarizer

from .figures import Row, figures
from .timing import Stopwatch

LOOPBACK = "127.0.0.1"
ALONE, BATCH, GATHERED, HTTP = "summarize", "summarize_batch", "asummarize", "http"
_TURN = 512  # Sentences that one way gets before the next has its turn.
_START_SECONDS = 300

Caller = Callable[[str], Awaitable[object]]


def example_folder() -> Path:
    """A wheel has its own copy of the example."""
    here = Path(__file__).parent
    return here / "examples" if (here / "examples").is_dir() else here.parents[1] / "examples"


@contextmanager
def serving(model: Path, device: str) -> Iterator[int]:
    """The example under uvicorn, on a free port of the loopback interface."""
    for needed in ("fastapi", "uvicorn"):
        import_module(needed)  # So that a missing one is named with its extra.
    with socket.create_server((LOOPBACK, 0)) as probe:
        port: int = probe.getsockname()[1]
    command = [sys.executable, "-P", "-m", "uvicorn", "service:app", "--log-level=warning"]
    command += [f"--app-dir={example_folder()}", f"--host={LOOPBACK}", f"--port={port}"]
    settings = os.environ | {"SBA_MODEL": str(model), "SBA_DEVICE": device}
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, env=settings, stderr=log) as server,
    ):
        try:
            if not _comes_up(server, port):
                log.seek(0)
                *_, reason = "no answer", *log.read().decode(errors="replace").splitlines()
                raise SbaError(f"the service did not start: {reason}")
            yield port
        finally:
            server.terminate()


def _comes_up(server: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((LOOPBACK, port)):
            return True
        time.sleep(0.1)
    return False


async def _http_caller(port: int, stack: AsyncExitStack) -> Caller:
    """A client library would take more time for a request than the service does."""
    reader, writer = await asyncio.open_connection(LOOPBACK, port)
    stack.callback(writer.close)

    async def call(text: str) -> None:
        body = json.dumps({"text": text}).encode()
        head = f"POST /headline HTTP/1.1\r\nHost: {LOOPBACK}\r\nContent-Type: application/json"
        writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        status, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().lower().splitlines()
        if status.split()[1] != "200":
            raise SbaError(f"the service answered {status.split(maxsplit=1)[1]}")
        headers = dict(line.split(": ", 1) for line in lines if line)
        await reader.readexactly(int(headers["content-length"]))

    return call


async def _load(callers: Sequence[Caller], texts: Sequence[str]) -> list[Stopwatch]:
    """Each caller sends its next text when its last is answered."""
    waiting, calls = iter(texts), []

    async def keep_calling(call: Caller) -> None:
        for text in waiting:
            watch = Stopwatch()
            await call(text)
            watch.stop()
            calls.append(watch)

    await asyncio.gather(*map(keep_calling, callers))
    return calls


async def measure(
    summarizer: Summarizer, port: int, texts: Sequence[str], counts: Sequence[int]
) -> list[Row]:
    """A row for each way to call. They take turns, so that all meet the same machine."""

    async def alone(text: str) -> None:
        summarizer.summarize(text)

    async def run(way: str, count: int, turn: Sequence[str]) -> list[Stopwatch]:
        if way == BATCH:
            summarizer.summarize_batch(turn)
            return []
        if way != HTTP:
            return await _load([alone if way == ALONE else summarizer.asummarize] * count, turn)
        async with AsyncExitStack() as stack:
            return await _load([await _http_caller(port, stack) for _ in range(count)], turn)

    ways = [(ALONE, 1), (BATCH, 1), *((way, n) for way in (GATHERED, HTTP) for n in counts)]
    seconds = dict.fromkeys(ways, 0.0)
    calls: dict[tuple[str, int], list[Stopwatch]] = {way: [] for way in ways}
    for first in range(0, len(texts), _TURN):
        for way in seconds:
            start = time.perf_counter()
            calls[way] += await run(*way, texts[first : first + _TURN])
            seconds[way] += time.perf_counter() - start
    return [
        {"system": way, "callers": count, **(figures(timed) if timed else {})}
        | {"sentences_per_s": len(texts) / seconds[way, count]}
        for (way, count), timed in calls.items()
    ]
