"""Time `sba-train`'s step beside the plain way of training the same network."""

import json
import random
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from sba_runtime.workers import usable_cores
from sba_train import pipeline_files
from sba_train.cache import Cache
from sba_train.checkpoint import Checkpoint
from sba_train.corpus import Corpus
from sba_train.examples import Example
from sba_train.learner import Learner
from sba_train.loading import load_corpus
from sba_train.memory import keep_freed_memory
from sba_train.network import Sba, recurrence
from sba_train.network.layers import BiGru, Group
from sba_train.network.ops import take_rows
from sba_train.pairs import Pair, PairFile, Row
from sba_train.settings import Preset, Settings
from sba_train.starting import untrained
from sba_train.team import Team

from .tables import aligned
from .texts import SENTENCES, read_sentences

TARGET = 2.0
_WARM_UP_STEPS = 3
_STEPS_A_TURN = 10
_MADE_UP_PAIRS, _MOST_PAIRS = 6_400, 40_000


class PackedGru(nn.Module):
    """A `BiGru`'s weights in PyTorch's own bidirectional GRU, over packed sequences."""

    def __init__(self, own: BiGru) -> None:
        super().__init__()
        self.gru = nn.GRU(own.forth.input_size, own.units, batch_first=True, bidirectional=True)
        back = {f"{name}_reverse": weight for name, weight in own.back.state_dict().items()}
        self.gru.load_state_dict(own.forth.state_dict() | back)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """As `BiGru.forward`."""
        states, _ = self.gru(pack_padded_sequence(inputs, lengths.cpu(), True, False))
        return pad_packed_sequence(states, batch_first=True, total_length=inputs.shape[1])[0]

    def summarize(self, words: Tensor, groups: Sequence[Group]) -> Tensor:
        """As `BiGru.summarize`."""
        longest = max(rows.shape[1] for rows, _ in groups)
        rows = torch.cat([functional.pad(rows, (0, longest - rows.shape[1])) for rows, _ in groups])
        lengths = torch.cat([lengths for _, lengths in groups]).cpu()
        places = pack_padded_sequence(rows, lengths, True, False)
        _, last = self.gru(places._replace(data=take_rows(words, places.data)))
        return torch.cat(list(last), dim=-1)


def packed(network: Sba) -> Sba:
    """A copy of the network in which every bidirectional GRU is a `PackedGru`."""
    plain = deepcopy(network)
    for name, module in list(plain.named_modules()):
        if isinstance(module, BiGru):
            plain.set_submodule(name, PackedGru(module))
    return plain


@dataclass
class Way:
    """One way to train, and what it has taken so far."""

    name: str
    learner: Learner
    written_out: bool
    seconds: float = 0.0
    loss: float = 0.0


def measure(
    start: Checkpoint, corpus: Corpus, settings: Settings, team: Team, steps: int
) -> list[Way]:
    """The plain way, then ours. They take the same batches in turns, look-ups included."""
    exact = replace(settings, precision="float32")
    ours = Learner(deepcopy(start.network), settings, team)
    ways = [Way("plain: packed, float32", Learner(packed(start.network), exact, team), False)]
    if ours.bfloat16:
        ways.append(Way("ours, float32", Learner(deepcopy(start.network), exact, team), True))
    ways.append(Way(f"ours, {'bfloat16' if ours.bfloat16 else 'float32'}", ours, True))
    batches = corpus.batches(settings.batch_size, settings.seed)
    turns = [min(_STEPS_A_TURN, steps - done) for done in range(0, steps, _STEPS_A_TURN)]
    for turn, count in enumerate([_WARM_UP_STEPS, *turns]):
        taken = list(islice(batches, count))
        for way in ways:
            with recurrence.enabled(way.written_out):
                began = time.perf_counter()
                losses = [
                    way.learner.step([Example.of(pair, start.vocabulary) for pair in pairs])
                    for pairs in map(corpus.pairs, taken)
                ]
                way.loss = torch.stack(losses).mean().item()  # This waits for a GPU.
                way.seconds += (time.perf_counter() - began) * (turn > 0)
    return ways


def report(
    file: PairFile | None, preset: Preset, batch_size: int, steps: int, device: str, threads: int
) -> str:
    """Prepare a run as `sba-train` does, and time it."""
    keep_freed_memory()
    torch.set_num_threads(threads)
    team, settings = Team.find(device), Settings.of({"preset": preset, "batch_size": batch_size})
    parser_files = pipeline_files.pack(None)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        pairs = PairFile(Path(scratch, "pairs.jsonl"))
        rows: Iterable[Pair | Row] = islice(file.pairs(), _MOST_PAIRS) if file else _made_up_rows()
        lines = (json.dumps({"source": row.source, "targets": row.targets}) for row in rows)
        pairs.path.write_text("\n".join(lines))
        with Cache(Path(scratch), parser_files, usable_cores()) as cache:
            corpus = load_corpus([pairs], [], [], cache, 1).corpus
        start = untrained(corpus, parser_files, settings)
        plain, *_, ours = ways = measure(start, corpus, settings, team, steps)
    table = [
        [
            way.name,
            f"{steps * batch_size / way.seconds:.0f}",
            f"{plain.seconds / way.seconds:.2f}",
            f"{way.loss:.3f}",
        ]
        for way in ways
    ]
    verdict = "met" if plain.seconds >= TARGET * ours.seconds else "missed"
    return (
        f"{steps} steps of {batch_size} pairs on {team.device.type}, threads: {threads}, "
        f"preset: {preset}\n\n"
        f"{aligned([['', 'pairs a second', 'against plain', 'last loss'], *table])}\n\n"
        f"target: {TARGET:g} times the plain way, {verdict}"
    )


def _made_up_rows() -> Iterator[Row]:
    """Each sample sentence many times, with a headline of 6 to 11 of its words."""
    draw = random.Random(0)
    for pair in islice(cycle(read_sentences(SENTENCES, "utf-8")), _MADE_UP_PAIRS):
        words = pair.source.split()
        kept = draw.sample(range(len(words)), min(len(words), draw.randint(6, 11)))
        yield Row(pair.line, pair.source, [" ".join(words[at] for at in sorted(kept))])
