"""`asummarize`."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import NEWS, TEXTS, texts_of
from sba_runtime import BusyError, ClosedError, InputError, OptionError, Summarizer
from sba_runtime.gathering import Gatherer
from sba_runtime.limits import MAX_TEXT
from sba_runtime.options import Options


class Held:
    """A gatherer on the real pipeline, whose first batch waits until it is let go."""

    def __init__(self, summarizer, max_waiting=99):
        self.pipeline, self.batches = summarizer._parts[0], []
        self.begun, self.go = threading.Event(), threading.Event()
        self.gatherer = Gatherer(self.run, 4, max_waiting)
        self.first = self.submit(NEWS[0])
        assert self.begun.wait(60)

    def submit(self, text, **options):
        return self.gatherer.submit(text, Options(**options))

    def run(self, texts, options):
        self.batches.append(list(texts))
        self.begun.set()
        self.go.wait(60)
        if "poison" in texts:
            raise RuntimeError("a fault that one text causes")
        return self.pipeline.run(texts, options)

    def finish(self):
        self.go.set()
        self.gatherer.close()


def test_calls_get_what_summarize_gives_each_with_its_own_options(summarizer):
    calls = [(text, {"max_words": [None, 4, 7][n % 3]}) for n, text in enumerate(TEXTS[:90])]

    async def main():
        return await asyncio.gather(*(summarizer.asummarize(text, **o) for text, o in calls))

    expected = [summarizer.summarize(text, **options).text for text, options in calls]
    with ThreadPoolExecutor(2) as loops:
        for found in loops.map(asyncio.run, [main(), main()]):
            assert texts_of(found) == expected


def test_a_lone_call_starts_at_once_and_later_ones_share_batches(summarizer):
    held = Held(summarizer)
    for number, text in enumerate(NEWS[1:]):
        held.submit(text, copy_only=number == 1)
    held.finish()
    assert held.batches == [NEWS[:1], [NEWS[1], *NEWS[3:6]], [NEWS[2]], NEWS[6:]]


def test_a_full_queue_refuses_and_a_cancelled_call_frees_its_place(summarizer):
    held = Held(summarizer, max_waiting=2)
    kept, dropped = held.submit(NEWS[1]), held.submit(NEWS[2])
    with pytest.raises(BusyError, match="2 calls waiting"):
        held.submit(NEWS[3])
    dropped.cancel()
    later = held.submit(NEWS[4])
    held.finish()
    assert held.batches == [NEWS[:1], [NEWS[1], NEWS[4]]]
    found = [kept.result(), later.result()]
    assert texts_of(found) == texts_of(summarizer.summarize_batch([NEWS[1], NEWS[4]]))
    with pytest.raises(ClosedError):
        held.submit(NEWS[0])


def test_a_fault_inside_a_batch_fails_only_its_cause(summarizer):
    held = Held(summarizer)
    before, poison, after = map(held.submit, [NEWS[1], "poison", NEWS[2]])
    held.finish()
    assert isinstance(poison.exception(), RuntimeError)
    assert [before.result(), after.result()] == list(map(summarizer.summarize, NEWS[1:3]))


def test_bad_and_cancelled_calls_leave_their_mates_alone(summarizer, caplog):
    async def main():
        bad = [summarizer.asummarize(text) for text in (None, "x" * (MAX_TEXT + 1))]
        bad.append(summarizer.asummarize(NEWS[0], beam_size=0))
        tasks = [asyncio.create_task(summarizer.asummarize(text)) for text in TEXTS[:60]]
        await asyncio.sleep(0.01)
        for task in tasks[::2]:
            task.cancel()
        return await asyncio.gather(*bad, *tasks[1::2], return_exceptions=True)

    found = asyncio.run(main())
    assert list(map(type, found[:3])) == [InputError, InputError, OptionError]
    assert texts_of(found[3:]) == texts_of(summarizer.summarize_batch(TEXTS[1:60:2]))
    assert not caplog.records


def test_closing_answers_what_was_accepted_and_ends_the_thread():
    async def main():
        with Summarizer(device="cpu") as summarizer:
            tasks = [asyncio.create_task(summarizer.asummarize(text)) for text in NEWS]
            await asyncio.sleep(0)
        with pytest.raises(ClosedError):
            await summarizer.asummarize(NEWS[0])
        return await asyncio.gather(*tasks)

    before = set(threading.enumerate())
    assert all(texts_of(asyncio.run(main())))
    assert set(threading.enumerate()) <= before
