"""`sba-bench`: its method and its reports. No test here asserts a speed."""

import json
import re
import subprocess
import sys
from dataclasses import asdict
from itertools import count, islice

import pytest

from helpers import (
    NEWS,
    ROOT,
    assert_one_line_error,
    invented_pairs,
    read_pairs,
    run,
    tiny_network,
    write_pairs,
)
from sba_bench import cuda, floor, memory, timing
from sba_bench.figures import by_length, figures
from sba_bench.latency import sweep
from sba_bench.processes import python, watch
from sba_bench.systems import OURS, Setting
from sba_bench.targets import bulk_targets, cuda_targets, latency_targets, memory_targets
from sba_bench.texts import Text, read_sentences, with_new_words
from sba_runtime import DeviceError, SbaError
from sba_runtime.bundle import BUILT_IN
from sba_runtime.devices import gpu_count

EXAMPLE = ROOT / "examples" / "news.txt"
TEXTS = [Text(text, len(text.split())) for text in NEWS]
ONE_SETTING = ["--batch-size", 1, "--beam-size", 5, "--threads", 1]


def report_in(folder):
    (path,) = folder.glob("*-latency.json")
    return json.loads(path.read_text())


@pytest.mark.parametrize("size", [1, 5, 40])
def test_systems_take_turns_and_see_each_sentence_once(size):
    texts = [Text(f"text {number}", 2) for number in range(100)]
    seen = []

    def system(name):
        def answer(batch, _):
            seen.extend((name, text) for text in batch)
            return [text.source for text in batch]

        return answer

    results = timing.time_in_turns({name: system(name) for name in "ab"}, texts, size)
    assert seen[0][1] not in texts  # The warm-up.
    timed = [(name, text) for name, text in seen if text in texts]
    assert timed.index(("b", texts[0])) < timed.index(("a", texts[-1]))
    for name in "ab":
        assert [text for who, text in timed if who == name] == texts
        assert results[name].headlines == [text.source for text in texts]
        assert len(results[name].calls) == -(-100 // size)


def test_figures_on_a_clock_that_ticks_at_each_reading(monkeypatch):
    monkeypatch.setattr(timing.time, "perf_counter", count(step=0.001).__next__)
    calls = []
    for stages in (["parse", "decode"], ["parse", "encode", "decode", "decode"]):
        calls.append(watch := timing.Stopwatch())
        for stage in stages:
            watch.lap(stage)
        watch.steps.append(len(stages))
        watch.stop()
    row = figures(calls)  # The calls took 3 and 5 ms.
    assert row.pop("stage_share") == pytest.approx(
        {"parse": 2 / 6, "encode": 1 / 6, "decode": 3 / 6, "rest": 0}
    )
    assert row == pytest.approx(
        {"p50_ms": 4, "p90_ms": 4.8, "p99_ms": 4.98, "sentences": 2, "sentences_per_s": 250}
        | {"mean_steps": 3, "p50_without_parser_ms": 3}
    )
    rows = by_length({"a": timing.Timings(calls)}, [Text("", 20), Text("", 41)])
    assert [(row["length"], round(row["p50_ms"])) for row in rows] == [("1-20", 3), ("41-60", 5)]
    calls[0].sentences = 7  # The other call is now a batch that was not full.
    assert [figures(calls)[name] for name in ("p99_ms", "sentences_per_s")] == pytest.approx(
        [3, 1000]
    )


def test_a_sweep_varies_one_thing_at_a_time():
    settings = sweep([1, 32, 8], [5, 1], [1, 2])
    assert settings == [(1, 5, 1), (32, 5, 1), (8, 5, 1), (1, 1, 1), (1, 5, 2), (32, 5, 2)]


def test_targets_compare_like_settings():
    def row(system, setting, **more):
        return {"system": system, **setting._asdict(), **more}

    footprint = {"peak_memory_mb": 200, "idle_cpu_share": 0}
    rows = [
        row(OURS, Setting(), p50_ms=2, p99_ms=6, p50_without_parser_ms=1, **footprint),
        row("transformer", Setting(), p50_ms=2.5),
        row("transformer", Setting(beam_size=1), p50_ms=99),
        row(OURS, Setting(32), sentences_per_s=900, **footprint),
        row("transformer", Setting(32), sentences_per_s=450),
    ]
    checks = latency_targets({"rows": rows, "cold_start": {"sba_run_s": 2, "imports_s": 1}})
    assert [(check["value"], check["met"]) for check in checks] == [
        *[(1.25, False), (2.5, True), (2, True)],
        *[(3, False), (2, False), (200, True), (0, True)],
    ]
    runs = [
        {"threads": threads, "seconds": seconds, "peak_memory_mb": 200, "with_workers_mb": memory}
        for threads, seconds, memory in [(1, 18, 200), (2, 10, 200), (2, 99, 240)]
    ]
    assert [check["met"] for check in bulk_targets(*runs)] == [True, False, True]


def test_the_floor_counts_every_matrix_of_the_network_once():
    network = tiny_network()
    tables = ("embedding", "styles", "budgets", "labels")
    matrices = sum(
        weight.numel()
        for name, weight in network.named_parameters()
        if weight.dim() == 2 and not any(table in name for table in tables)
    )
    output = network.config.output_words * network.config.embedding
    work = floor.network_work(asdict(network.config), length=10, rows=50)
    assert sum(part.weights for part in work) == matrices + output


def test_a_repeated_sentence_is_read_once(tmp_path):
    (tmp_path / "a.txt").write_text("a b\n\n a  b\nc\nd\n")
    (tmp_path / "a.jsonl").write_text('{"source": "a b"}\n{"source": null}\n{"source": "c"}\n')
    for name in ("a.txt", "a.jsonl"):
        assert [row.source for row in read_sentences(tmp_path / name, "utf-8", 2)] == ["a b", "c"]


def test_a_watched_process_gives_its_memory_or_its_error():
    holder = "import time; held = b'x' * 90_000_000; print('ready', flush=True); time.sleep(0.5)"
    process = watch(python(holder))
    assert 90 < process.peak_mb < 150
    assert process.output == [b"ready"]
    assert 0 < process.first_line_s < process.seconds
    with pytest.raises(SbaError, match="no such thing"):
        watch(python("raise SystemExit('no such thing')"))


def test_latency_with_every_peer(summarizer, tmp_path):
    pairs = [(text, summarizer.summarize(text).text) for text in NEWS]
    arguments = [write_pairs(tmp_path / "a.jsonl", pairs), *ONE_SETTING, "--batch-size", 32]
    result = run("sba-bench", "latency", *arguments, "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    report = report_in(tmp_path)
    single = {row["system"]: row for row in report["rows"] if row["batch_size"] == 1}
    assert [row["batch_size"] for row in report["rows"]] == [1] * len(single) + [8] * len(single)
    for name, row in single.items():
        assert 0 < row["p50_ms"] <= row["p90_ms"] <= row["p99_ms"]
        assert row["cold_start_s"] > 0 < row["peak_memory_mb"]
        assert re.search(rf"^{name} +1 +5 +1 +{row['p50_ms']:.2f} ", result.stdout, re.MULTILINE)
    for name in (OURS, "eager"):
        assert (single[name]["same_headlines"], single[name]["rouge1"]) == (8, 100)
        assert sum(single[name]["stage_share"].values()) == pytest.approx(1)
    assert single[OURS]["mean_steps"] == single["eager"]["mean_steps"]
    assert single["transformer"]["mean_steps"] == 10
    assert report["same_trees"] == 8
    assert report["floor"]["ms"] > 0
    assert [path.read_bytes()[1:4] for path in tmp_path.glob("*.png")] == [b"PNG"] * 2
    if reason := report["not_timed"].get("flan-t5-small"):
        pytest.skip(reason)
    assert 20 < single["flan-t5-small"]["rouge1"] < 100


def test_a_missing_peer_is_named(tmp_path):
    script = "import sys; sys.modules['torch'] = None; import sba_bench; sba_bench.main()"
    arguments = [sys.executable, "-c", script, "latency", "--peer", "eager", "--out", tmp_path]
    result = subprocess.run(arguments, capture_output=True, text=True)
    assert_one_line_error(result, "torch", "[peers]")
    assert_one_line_error(run("sba-bench", "latency", "--peer", "bart"), "bart", "flan-t5-small")


def test_bulk_runs_the_command_three_times():
    result = run("sba-bench", "bulk", EXAMPLE, "--lines", 12)
    rows = re.findall(r"^(\d+) +(\d+) .* (\d+)$", result.stdout, re.MULTILINE)
    assert rows == [("12", "1", "12"), ("12", "2", "12"), ("120", "2", "12")]


def test_train_times_both_ways_to_the_same_loss(tmp_path):
    pairs = write_pairs(tmp_path / "a.jsonl", invented_pairs(40, 0))
    result = run("sba-bench", "train", pairs, "--steps", 2, "--batch-size", 8)
    rows = dict(
        re.findall(r"^(plain: packed|ours), float32 +\d+ +\S+ +(\S+)$", result.stdout, re.M)
    )
    assert float(rows["ours"]) == pytest.approx(float(rows["plain: packed"]), abs=2e-3)


def test_the_device_check_can_be_rehearsed_and_fails_other_headlines(tmp_path, monkeypatch):
    monkeypatch.setattr("sba_runtime.opening.ROWS", (1,))
    pairs = read_pairs(write_pairs(tmp_path / "a.jsonl", zip(NEWS, NEWS, strict=True)))
    report = cuda.measure(BUILT_IN, "cpu", pairs, 12, 1)
    exact = [row for row in report["rows"] if row["system"] != "float16"]
    assert [row["system"] for row in exact] == ["cpu", "float32", "session.run", "eager"] * 2
    assert {(row["same_headlines"], row["rouge1"]) for row in exact} == {(12, exact[0]["rouge1"])}
    assert len(cuda_targets(report)) == 8
    cuda.check_agreement(report["rows"], 12)
    exact[-3]["same_headlines"] = 10
    with pytest.raises(DeviceError, match="agree on only 10"):
        cuda.check_agreement(report["rows"], 12)


def test_memory_is_watched_over_new_words(summarizer):
    assert len({*" ".join(islice(with_new_words(NEWS), 80)).split()}) > 500
    start, end = memory.measure(summarizer, NEWS, 30)
    assert (start["lines"], end["lines"]) == (0, 30)
    assert memory_targets(end)[0]["value"] == end["growth_mb"]


def test_cuda_agrees_with_the_cpu_or_says_what_is_missing():
    result = run("sba-bench", "cuda", "--lifetime", 1000)
    if gpu_count():
        assert result.returncode == 0, result.stderr
    else:
        assert_one_line_error(result, "no NVIDIA GPU")
