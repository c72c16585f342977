"""A `Summarizer` inside someone else's process."""

import gc
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import islice, repeat

import pytest

import sba_runtime
from helpers import NEWS, TEXTS, texts_of
from sba_bench.texts import with_new_words
from sba_runtime import ClosedError, DeviceError, InputError, SbaError, Summarizer, devices
from sba_runtime.bundle import BUILT_IN, PARSER_FOLDER, WEIGHTS
from sba_runtime.limits import MAX_TEXT
from sba_runtime.parsing import Parser
from sba_runtime.turns import Turns

OPTIONS = [
    {},
    {"max_words": 5},
    {"max_chars": 30, "beam_size": 2},
    {"copy_only": True},
    {"banned_words": ["in", "says"], "num_hypotheses": 2},
]
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.fixture(scope="module")
def two_threads():
    return Summarizer(device="cpu", threads=2)


def test_threads_get_what_serial_calls_get(summarizer, two_threads):
    calls = [(text, options) for text in TEXTS[:30] for options in OPTIONS]
    expected = [summarizer.summarize(text, **options) for text, options in calls]
    with ThreadPoolExecutor(6) as pool:
        batch = pool.submit(two_threads.summarize_batch, TEXTS[:64])
        found = pool.map(lambda call: two_threads.summarize(call[0], **call[1]), calls)
        assert list(found) == expected
    assert texts_of(batch.result()) == texts_of(summarizer.summarize_batch(TEXTS[:64]))


def test_no_more_than_threads_work_at_once(two_threads, monkeypatch):
    engine = two_threads._parts[0].engine
    search, working, most, both = engine.search, set(), [], threading.Event()

    def watched(*arguments):
        working.add(threading.get_ident())
        most.append(len(working))
        if len(working) > 1:
            both.set()
        both.wait(60)
        time.sleep(0.02)
        working.remove(threading.get_ident())
        return search(*arguments)

    monkeypatch.setattr(engine, "search", watched)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(two_threads.summarize_batch, [TEXTS[:32], NEWS[:1]] * 4))
    assert max(most) == 2


def test_a_long_turn_gives_way_in_the_order_of_arrival():
    turns, order = Turns(1), []

    def short(name):
        with turns.turn():
            order.append(name)

    with ThreadPoolExecutor(3) as pool, turns.turn() as give_way:
        for count, name in enumerate("abc", 2):
            pool.submit(short, name)
            while len(turns._line) < count:
                time.sleep(0.001)
        assert order == []
        give_way()
        assert order == ["a", "b", "c"]


def test_closing_frees_the_model_and_refuses_later_calls():
    with Summarizer(device="cpu") as summarizer:
        pipeline = weakref.ref(summarizer._parts[0])
        late = summarizer.summarize_iter(NEWS)
    summarizer.close()
    gc.collect()
    assert pipeline() is None
    for use in (summarizer.summarize, summarizer.summarize_batch, lambda _: next(late)):
        with pytest.raises(ClosedError, match="closed"):
            use(NEWS[0])


def test_a_batch_that_is_under_way_outlasts_closing():
    def texts():
        yield from ["Hi"] * 600
        summarizer.close()
        yield "Ho"

    summarizer = Summarizer(device="cpu")
    assert texts_of(summarizer.summarize_batch(texts())) == ["Hi"] * 600 + ["Ho"]


def test_it_works_after_the_main_thread_has_returned():
    script = """
import asyncio, sys, threading
sys.modules["torch"] = None
from sba_runtime import Summarizer
summarizer = Summarizer(device="cpu", threads=2)

def serve():
    threading.main_thread().join()
    print(asyncio.run(summarizer.asummarize("Hi")), len(summarizer.summarize_batch(["Ho"] * 40)))

threading.Thread(target=serve).start()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "Hi 40\n"


def test_a_text_past_the_limit_is_refused_and_keeps_its_place(summarizer):
    longest = (NEWS[0] + " A storm is coming." * MAX_TEXT)[:MAX_TEXT]
    with pytest.raises(InputError, match="1,000,000"):
        summarizer.summarize(longest + ".")
    first, refused, last = summarizer.summarize_batch([longest, longest + ".", NEWS[1]])
    assert texts_of([first, last]) == texts_of(summarizer.summarize_batch(NEWS[:2]))
    assert (first.error, refused.text, last.error) == (None, "", None)
    assert "1,000,000" in refused.error


def test_a_pickle_is_small_and_a_spawned_pool_can_use_it(summarizer):
    assert len(pickle.dumps(summarizer)) < 500
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(summarizer.summarize, NEWS)) == list(map(summarizer.summarize, NEWS))


def test_a_pickle_keeps_its_model_and_loads_it_once(tiny_bundle, monkeypatch):
    monkeypatch.chdir(tiny_bundle.parent)
    original = Summarizer(tiny_bundle.name, "cpu")
    monkeypatch.undo()
    first, second = map(pickle.loads, repeat(pickle.dumps(original), 2))
    assert first._parts[0] is second._parts[0]
    first.close()
    assert second.summarize(NEWS[0]) == original.summarize(NEWS[0])


FORKING = """
import asyncio, faulthandler, os, sys, threading
sys.modules["torch"] = None
from sba_runtime import Summarizer

texts = sys.argv[1:] * 4
summarizer = Summarizer(device="cpu", threads=2)

def answers():
    return [
        summarizer.summarize(texts[0]).text,
        asyncio.run(summarizer.asummarize(texts[1])).text,
        [each.text for each in summarizer.summarize_batch(texts)],
    ]

def keep_busy():
    while not done.is_set():
        answers()

expected, done = answers(), threading.Event()
busy = [threading.Thread(target=keep_busy) for _ in range(3)]
for thread in busy:
    thread.start()
for _ in range(6):
    if not os.fork():
        faulthandler.dump_traceback_later(60, exit=True)
        os._exit(answers() != expected)
    print(os.wait()[1])
done.set()
for thread in busy:
    thread.join()
"""


@forks
def test_a_fork_in_the_middle_of_other_threads_calls():
    command = [sys.executable, "-W", "ignore", "-c", FORKING, *NEWS]
    assert subprocess.check_output(command, text=True, timeout=200).split() == ["0"] * 6


def test_cuda_after_a_fork_says_what_to_do(monkeypatch):
    monkeypatch.setattr(devices, "_cuda_process", os.getpid() + 1)
    with pytest.raises(DeviceError, match=r"after a fork.*--preload"):
        Summarizer(device="cuda")
    assert Summarizer().device == "cpu"


HOST = """
import gc, logging, os, random, signal, sys, warnings

def state():
    root = logging.root
    return (
        dict(os.environ), warnings.filters[:], root.level, root.handlers[:], root.manager.disable,
        signal.getsignal(signal.SIGINT), gc.get_threshold(), gc.get_freeze_count(),
        random.getstate(), sys.getswitchinterval(), sys.modules.get("torch", 1) is None,
    )

before = state()
from sba_runtime import Summarizer
assert state() == before

with warnings.catch_warnings():
    import numpy, psutil, threadpoolctl
threadpoolctl.threadpool_limits(3)
before, pools, threads = state(), threadpoolctl.threadpool_info(), psutil.Process().num_threads()
summarizer = Summarizer(device="cpu")
summarizer.summarize_batch(sys.argv[1:])
assert state() == before
assert all(pool in threadpoolctl.threadpool_info() for pool in pools)
assert psutil.Process().num_threads() == threads
"""


def test_the_host_is_left_as_it_was_and_no_telemetry_starts(tmp_path):
    """ONNX Runtime's telemetry would show as a thread, and as files in the home folder."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("ORT_")}
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-c", HOST, *NEWS]
    result = subprocess.run(command, env=inherited | home, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert not list(tmp_path.iterdir())


def test_new_words_are_forgotten_and_change_no_tree():
    parser = Parser.load(BUILT_IN / PARSER_FOLDER)
    expected, sizes = parser.parse(NEWS), []
    for text in islice(with_new_words(TEXTS), 4000):
        parser.split(text)
        sizes.append(len(parser.nlp.vocab.strings))
    assert max(sizes[2000:]) < max(sizes[:2000]) + 100
    assert parser.parse(NEWS) == expected


def test_a_running_model_outlives_its_files(tiny_bundle, tmp_path):
    summarizer = Summarizer(shutil.copytree(tiny_bundle, tmp_path / "a.sba"), "cpu")
    expected = summarizer.summarize_batch(NEWS)
    (tmp_path / "a.sba" / WEIGHTS).write_bytes(bytes((tiny_bundle / WEIGHTS).stat().st_size))
    assert summarizer.summarize_batch(NEWS) == expected


def test_the_public_names_are_documented_and_the_errors_are_ours():
    for thing in (getattr(sba_runtime, name) for name in sba_runtime.__all__):
        assert thing.__doc__
        if issubclass(thing, BaseException):
            assert isinstance(pickle.loads(pickle.dumps(thing("why"))), SbaError)
