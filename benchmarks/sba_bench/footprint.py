"""Cold start, peak memory and idle CPU, each system in a process of its own."""

import json
import sys
import time
from pathlib import Path
from statistics import median

from sba_runtime.console import hide_torch

from .processes import python, sba_run, watch
from .systems import EAGER, OURS, Bench, Setting
from .texts import Text, write_lines
from .timing import Stopwatch, in_batches

_PEER_SENTENCES = 32  # They are slow, and their memory is only for comparison.
_IDLE_SECONDS = 0.3
_COLD_STARTS = 5
_IMPORTS = "import sys; sys.modules['torch'] = None; import spacy, onnxruntime"


def footprint(bench: Bench, name: str, setting: Setting, texts: list[Text]) -> dict[str, float]:
    """Start a system, have it write headlines, and leave it idle for a moment."""
    task = bench.scratch / "task.json"
    sample = texts if name == OURS else texts[: max(_PEER_SENTENCES, setting.batch_size)]
    task.write_text(json.dumps([str(bench.model), bench.device, name, setting, sample]))
    process = watch(python(f"from {__name__} import _probe; _probe()", task))
    return {
        "cold_start_s": process.first_line_s,
        "peak_memory_mb": process.peak_mb,
        "idle_cpu_share": float(process.output[-1]),
    }


def _probe() -> None:
    task = Path(sys.argv[1])
    model, device, name, values, rows = json.loads(task.read_text())
    if name != EAGER:
        hide_torch()
    setting, texts = Setting(*values), [Text(*row) for row in rows]
    system = Bench(Path(model), device, task.parent).open(name, setting)
    system(texts[:1], Stopwatch())
    print("ready", flush=True)
    for batch in in_batches(texts, setting.batch_size):
        system(batch, Stopwatch())
    before = time.process_time()
    time.sleep(_IDLE_SECONDS)
    print((time.process_time() - before) / _IDLE_SECONDS)


def cold_start(bench: Bench, text: Text) -> dict[str, float]:
    """Seconds for `sba-run` on one line, and for importing its libraries without torch."""
    line = bench.scratch / "line.txt"
    write_lines(line, [text.source])
    commands = {
        "sba_run_s": sba_run(line, "--model", bench.model, "--device", bench.device),
        "imports_s": python(_IMPORTS),
    }
    rounds = [
        {name: watch(command).seconds for name, command in commands.items()}
        for _ in range(_COLD_STARTS)
    ]
    return {name: median(seconds[name] for seconds in rounds) for name in commands}
