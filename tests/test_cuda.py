"""The CUDA path: on the CPU provider as far as that can show it, and on a GPU if there is one."""

import asyncio
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from cuda_kernels import assert_cuda_has_every_kernel
from helpers import TEXTS, VOCABULARY, search, texts_of, tiny_network
from sba_bench.plain_peer import PlainEngine
from sba_bench.timing import count_same
from sba_export.samples import sample_sentence
from sba_runtime import DeviceError, OptionError, Summarizer, buckets, devices
from sba_runtime.buckets import BucketEngine
from sba_runtime.bundle import BUILT_IN, STEP, graph_name
from sba_runtime.opening import in_buckets
from sba_runtime.options import Options
from sba_runtime.ort import InferenceSession, OrtValue, onnxruntime
from sba_runtime.pipeline import Pipeline
from sba_train.eager import EagerEngine

needs_gpu = pytest.mark.skipif(not devices.gpu_count(), reason="needs an NVIDIA GPU")


def test_the_graphs_have_only_what_cuda_has(tiny_bundle):
    for bundle in (BUILT_IN, tiny_bundle):
        assert_cuda_has_every_kernel(bundle)


def test_float16_halves_the_products_and_not_the_scores(summarizer):
    step = onnx.load(BUILT_IN / graph_name(STEP, "float16"))
    graph = onnx.shape_inference.infer_shapes(step).graph
    types = {value.name: value.type.tensor_type.elem_type for value in graph.value_info}
    found = {(node.op_type, types.get(node.output[0])) for node in graph.node}
    assert {kind for operator, kind in found if operator == "MatMul"} == {TensorProto.FLOAT16}
    assert {kind for operator, kind in found if operator in ("TopK", "Log")} == {TensorProto.FLOAT}
    full = summarizer.summarize_batch(TEXTS)
    half = Summarizer(device="cpu", compute_type="float16").summarize_batch(TEXTS)
    same = [(a.score, b.score) for a, b in zip(full, half, strict=True) if a.text == b.text]
    assert len(same) >= 0.97 * len(TEXTS)
    assert 0 < np.abs(np.diff(same)).max() < 0.02


@pytest.fixture(scope="module")
def reference(summarizer):
    """A pipeline that shares none of the engine's code."""
    ours = summarizer._parts[0]
    return Pipeline(ours.parser, ours.vocabulary, PlainEngine(BUILT_IN, "cpu"))


@pytest.fixture
def replays(monkeypatch):
    """Holds each run of a step to what a replay needs, and lists the runs and the host's reads."""
    run, numpy, events, captured = InferenceSession.run_with_iobinding, OrtValue.numpy, [], {}

    def watched_run(session, binding, options=None):
        run(session, binding, options)
        if options:
            graph_id = int(options.get_run_config_entry("gpu_graph_id"))
            outputs = [(value.data_ptr(), value.shape()) for value in binding.get_outputs()]
            facts = binding, outputs, threading.get_ident()
            assert graph_id == -1 or captured.setdefault(graph_id, facts) == facts
            waits = options.get_run_config_entry("disable_synchronize_execution_providers") == "0"
            events.append("W" if waits else "s")

    def watched_numpy(value):
        assert events[-1] in "Wr"
        events.append("r")
        return numpy(value)

    monkeypatch.setattr(InferenceSession, "run_with_iobinding", watched_run)
    monkeypatch.setattr(OrtValue, "numpy", watched_numpy)
    return events, captured


def test_after_warming_up_nothing_is_captured_and_little_is_read(reference, replays, monkeypatch):
    events, captured = replays
    for module in ("buckets", "opening"):  # Large batches would only take long here.
        monkeypatch.setattr(f"sba_runtime.{module}.ROWS", (1, 4, 16))
    pipeline = in_buckets(reference, BucketEngine(BUILT_IN, "cpu"))
    assert len(captured) == 3 * 3 * len(buckets.LENGTHS)

    events.clear()
    pipeline.run(TEXTS[1:2], Options())
    assert re.fullmatch("s{9}Wr(ssWr)*rrr", "".join(events))
    pipeline.run(TEXTS[:23], Options(max_words=5, length_penalty=2))
    assert len(captured) == 3 * 3 * len(buckets.LENGTHS)


def test_padding_threads_and_other_beams_change_no_result(tiny_bundle, replays):
    engine, eager = BucketEngine(tiny_bundle, "cpu"), EagerEngine(tiny_network())
    draw = random.Random(0)
    calls = [
        ([sample_sentence(VOCABULARY, length, draw) for length in lengths], Options(beam))
        for lengths in ([32], [3], [33, 1], [100, 57, 9], [4] * 9)
        for beam in (5, 1, 2, 3, 11)
    ]
    with ThreadPoolExecutor(4) as pool:
        for call, found in zip(calls, pool.map(lambda c: search(engine, *c), calls), strict=True):
            for ours, theirs in zip(found, search(eager, *call), strict=True):
                assert ours[0][1] == pytest.approx(theirs[0][1], abs=1e-4)
    assert len(engine._kept) == 3


def test_a_device_that_writes_other_headlines_is_refused(reference, monkeypatch):
    monkeypatch.setattr("sba_runtime.opening.ROWS", (1,))
    monkeypatch.setattr("sba_runtime.engine.Search.encode", lambda *_: None)  # A stale buffer.
    with pytest.raises(DeviceError, match="for only"):
        in_buckets(reference, BucketEngine(BUILT_IN, "cpu"))


def test_a_card_is_named_by_its_number(monkeypatch):
    monkeypatch.setattr(devices, "gpu_count", lambda: 2)
    with pytest.raises(DeviceError, match="no cuda:2"):
        Summarizer(device="cuda:2")
    for wrong in ("cuda:", "cuda:-1", "cpu:0", 0):
        with pytest.raises(OptionError, match="cuda:1"):
            Summarizer(device=wrong)
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        monkeypatch.setattr(onnxruntime, "__version__", "1.24.4")
        with pytest.raises(DeviceError, match="too old"):
            Summarizer(device="cuda:1")


@needs_gpu
@pytest.mark.parametrize(("compute_type", "least"), [("float32", 0.99), ("float16", 0.95)])
def test_a_gpu_writes_the_cpus_headlines_for_threads_and_loops(summarizer, compute_type, least):
    expected = texts_of(summarizer.summarize_batch(TEXTS))
    with Summarizer(device="cuda:0", threads=2, compute_type=compute_type) as on_gpu:

        async def gathered():
            return await asyncio.gather(*map(on_gpu.asummarize, TEXTS))

        with ThreadPoolExecutor(4) as pool:
            ways = [pool.map(on_gpu.summarize, TEXTS), asyncio.run(gathered())]
            for found in (*ways, on_gpu.summarize_batch(TEXTS)):
                assert count_same(texts_of(found), expected) >= least * len(TEXTS)
