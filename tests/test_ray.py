"""The Ray stage, on a real local cluster."""

import json
import os
import subprocess
import sys

import pyarrow
import pytest

from helpers import NEWS, TEXTS, texts_of
from sba_runtime import InputError, OptionError
from sba_runtime.limits import MAX_TEXT
from sba_runtime.ray_data import HeadlineStage, add_headlines

JOB = """
import json, sys, time
from contextlib import suppress
from pathlib import Path
import psutil, ray
from sba_runtime.ray_data import add_headlines

ray.init("local", num_cpus=3, include_dashboard=False, object_store_memory=200_000_000)
texts = json.load(sys.stdin)
rows = [{"id": number, "lead": text} for number, text in enumerate(texts)]
dataset = ray.data.from_items(rows, override_num_blocks=len(rows) // 512)
begun, go_on = (Path(sys.argv[1]).with_name(name) for name in ("begun", "go-on"))

def hold_all_but_the_first(batch):
    try:
        begun.mkdir()
    except FileExistsError:
        while not go_on.exists():
            time.sleep(0.05)
    return batch

dataset = dataset.map_batches(hold_all_but_the_first, batch_size=512, batch_format="pyarrow")
found, killed, addresses = [], None, set()
for batch in add_headlines(dataset, "lead", workers=1, max_words=8).iter_batches(
    batch_size=None, batch_format="pyarrow", prefetch_batches=0
):
    found += batch.to_pylist()
    if not killed:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                listening = (c for c in process.net_connections() if c.status == "LISTEN")
                addresses |= {connection.laddr.ip for connection in listening}
                if "HeadlineStage" in " ".join(process.cmdline()[:1]):
                    killed = process
        killed.kill()
        go_on.touch()
        rows_by_then = len(found)
ray.shutdown()
with open(sys.argv[1], "w") as file:
    json.dump([found, rows_by_then, list(addresses)], file)
"""


def test_a_killed_worker_loses_no_row(summarizer, tmp_path):
    texts = [TEXTS[number // 16] if number % 16 == 0 else f"Row {number}" for number in range(2048)]
    # Without this file, Ray asks cloud metadata services where it runs, even with no reporting.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    settings = {
        "HOME": str(tmp_path),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this keeps it to loopback.
    }
    command = [sys.executable, "-c", JOB, tmp_path / "out.json"]
    subprocess.run(
        command,
        input=json.dumps(texts).encode(),
        env=os.environ | settings,
        timeout=300,
        check=True,
    )
    rows, rows_by_then, addresses = json.loads((tmp_path / "out.json").read_text())
    assert 0 < rows_by_then < len(texts)
    assert addresses and all(each.endswith(("127.0.0.1", "::1")) for each in addresses)
    expected = texts_of(summarizer.summarize_batch(texts, max_words=8))
    found = sorted((row["id"], row["headline"]) for row in rows)
    assert found == list(enumerate(expected))


def test_the_stage_keeps_each_row_and_column(summarizer):
    stage = HeadlineStage(device="cpu")
    table = pyarrow.table({"text": [NEWS[0], None, "a" * (MAX_TEXT + 1)], "headline": list("abc")})
    found = stage(table).to_pydict()
    assert found["headline"] == ["a", "b", "c"]
    assert found["sba_headline"] == [summarizer.summarize(NEWS[0]).text, "", ""]
    assert list(map(bool, found["error"])) == [False, False, True]
    with pytest.raises(InputError, match="no column 'text'"):
        stage(table.drop_columns("text"))
    with pytest.raises(OptionError):
        add_headlines(None, max_words=0)
