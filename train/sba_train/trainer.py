"""The training loop: when to validate, to save and to stop."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from sba_runtime.errors import ModelError, SbaError, first_line
from sba_runtime.features import Array

from .checkpoint import Checkpoint
from .corpus import Corpus, by_length
from .distillation import Teacher
from .examples import Example, to_tensors
from .learner import Learner
from .reporting import say
from .risk import Risk
from .run_folder import BEST, CURVES, LAST
from .settings import Settings
from .team import Team

_DEV_BATCH = 64
_LOOK_EVERY = 10  # Steps between a curve's points; each makes the host wait for the device.
_FEWEST_STEPS_APART, _USUAL_STEPS_APART = 50, 1_000  # Of validations.
_SAVE_SECONDS = 300


class Trainer:
    """Takes `start` on from where it was, and writes into `out`."""

    def __init__(
        self,
        start: Checkpoint,
        corpus: Corpus,
        settings: Settings,
        team: Team,
        out: Path,
        teacher: Teacher | None = None,
    ) -> None:
        self._start, self._corpus, self._settings = start, corpus, settings
        self._team, self._out = team, out
        epoch = corpus.epoch_steps(settings.batch_size)
        self._last_step = settings.max_steps or settings.epochs * epoch
        fewest, most = _FEWEST_STEPS_APART, max(_USUAL_STEPS_APART, epoch // 10)
        self._validate_every = settings.validate_every or min(max(epoch, fewest), most)
        self._risk = Risk.of(start) if settings.minimize_risk else None
        self._learner = Learner(start.network, settings, team, teacher, self._risk)
        self._progress: dict[str, Any] = {"best_step": 0, "best_dev_loss": None, "validated": 0}
        self._curves: SummaryWriter | None = None
        if start.resume is not None:
            try:
                self._learner.restore(start.resume)
                self._progress = {name: start.training[name] for name in self._progress}
            except (KeyError, RuntimeError, TypeError, ValueError) as error:
                raise ModelError(f"{out / LAST} is damaged: {first_line(error)}") from None

    def run(self) -> int:
        """Train to the end; return 0, or the number of the signal that stopped the run."""
        learner, team = self._learner, self._team
        steps = team.total(learner.steps, learner.steps**2)
        if steps[0] ** 2 != team.size * steps[1]:
            raise SbaError(f"the processes see different files as {self._out / LAST}; share --out")
        best = self._out / BEST
        if team.leads and not (best.exists() and _step_of(best) >= learner.steps):
            self._save_if_best()  # A kill came between the two files.
        if self._is_done():
            say(f"this run ended at step {learner.steps}; {self._how_to_go_on()}")
            return 0
        say(
            f"steps {learner.steps + 1} to {self._last_step} on {team.device.type}"
            + (f" in {team.size} processes" if team.size > 1 else "")
            + f", in {'bfloat16' if learner.bfloat16 else 'float32'}"
        )
        with ExitStack() as stack:
            if team.leads:
                curves = SummaryWriter(self._out / CURVES, purge_step=learner.steps + 1)
                self._curves = stack.enter_context(curves)
            bar = tqdm(
                desc="training",
                total=self._last_step,
                initial=learner.steps,
                leave=False,
                unit=" steps",
                disable=None if team.leads else True,
            )
            stopped = self._loop(stack.enter_context(_noted_signals()), stack.enter_context(bar))
        if not stopped and learner.steps < self._last_step:
            say(f"stopped early: no gain since step {self._progress['best_step']}")
        return stopped

    def _loop(self, signals: list[int], bar: "tqdm[Any]") -> int:
        learner, settings = self._learner, self._settings
        recent: list[Tensor] = []
        losses: list[float] = []
        saved = looked = time.monotonic()
        for places in self._corpus.batches(settings.batch_size, settings.seed, learner.steps):
            recent.append(learner.step(self._examples(places)))
            bar.update()
            step = learner.steps
            validates = step % self._validate_every == 0 or step == self._last_step
            # Several processes must stop at one step, so they ask each other.
            if step % _LOOK_EVERY and not validates and not (signals and self._team.size == 1):
                continue
            loss, stop = self._team.total(torch.stack(recent).mean(), bool(signals))
            losses.append(loss / self._team.size)
            now = time.monotonic()
            rate = len(recent) * settings.batch_size / max(now - looked, 1e-9)
            self._plot(
                {"loss/train": losses[-1], "learning_rate": learner.rate, "pairs_a_second": rate}
            )
            self._check(losses[-1])
            recent.clear()
            if validates:
                self._validate(sum(losses) / len(losses))
                losses.clear()
            if validates or stop or now - saved > _SAVE_SECONDS:
                self._save(LAST)
                self._save_if_best()
                saved = now
            if self._is_done():
                break
            if stop:
                return signals[0] if signals else signal.SIGTERM
            looked = time.monotonic()
        return 0

    def _is_done(self) -> bool:
        stale = self._progress["validated"] - self._progress["best_step"]
        gave_up = 0 < self._settings.patience * self._validate_every <= stale
        return gave_up or self._learner.steps >= self._last_step

    def _how_to_go_on(self) -> str:
        limit = "--patience" if self._learner.steps < self._last_step else "--max-steps or --epochs"
        return f"to train it further, raise {limit}"

    def _examples(self, places: Array) -> list[Example]:
        return [Example.of(pair, self._start.vocabulary) for pair in self._corpus.pairs(places)]

    @torch.no_grad()
    def dev_loss(self) -> float:
        """The model's loss per word, or its risk per pair, in float32."""
        device, rank, size = self._team
        model = self._learner.model.eval()
        risk = self._risk and self._risk.for_network(model)
        places = by_length(self._corpus.dev)
        total, count = 0.0, 0
        for first in range(rank * _DEV_BATCH, len(places), size * _DEV_BATCH):
            examples = self._examples(places[first : first + _DEV_BATCH])
            losses = risk(examples, device) if risk else model(to_tensors(examples, device))
            total, count = total + losses.sum().item(), count + len(losses)
        self._learner.network.train()
        total, everyones = self._team.total(total, count)
        return total / everyones

    def _validate(self, loss: float) -> None:
        step, model, dev_loss = self._learner.steps, self._learner.model, self.dev_loss()
        self._check(dev_loss)
        self._progress["validated"] = step
        best = self._progress["best_dev_loss"]
        if is_best := best is None or dev_loss < best:
            self._progress |= {"best_step": step, "best_dev_loss": dev_loss}
        epsilon = {"epsilon": model.decoder.epsilon.item()} if model.config.fuses else {}
        self._plot({"loss/dev": dev_loss, **epsilon})
        say(
            f"step {step}/{self._last_step}: loss {loss:.3f}, "
            f"dev {'risk' if self._risk else 'loss'} {dev_loss:.3f}"
            + "".join(f", {name} {value:.3f}" for name, value in epsilon.items())
            + (", best so far" if is_best else "")
        )

    def _check(self, value: float) -> None:
        if not math.isfinite(value):
            raise SbaError(
                f"training diverged by step {self._learner.steps}; earlier checkpoints are kept. "
                "Try a lower --learning-rate"
            )

    def _save_if_best(self) -> None:
        if 0 < self._learner.steps == self._progress["best_step"]:
            self._save(BEST)

    def _save(self, name: str) -> None:
        if not self._team.leads:
            return
        learner = self._learner
        for weight in (*learner.network.parameters(), *learner.model.parameters()):
            self._check(weight.detach().abs().max().half().item())
        facts = {"step": learner.steps, **self._progress, **asdict(self._settings)}
        model = replace(self._start, network=learner.model, training=self._start.training | facts)
        if name == BEST:
            replace(model, resume=None).save(self._out / name, torch.float16)
        else:
            replace(model, resume=learner.state()).save(self._out / name)
        if self._curves:
            self._curves.flush()

    def _plot(self, values: dict[str, float]) -> None:
        if self._curves:
            for name, value in values.items():
                self._curves.add_scalar(name, value, self._learner.steps)


def _step_of(path: Path) -> int:
    return int(Checkpoint.load(path).training.get("step", 0))


@contextmanager
def _noted_signals() -> Iterator[list[int]]:
    """Turn Ctrl-C and SIGTERM into requests, so that the step can end and be saved."""
    noted: list[int] = []
    former = {
        number: signal.signal(number, lambda received, _: noted.append(received))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield noted
    finally:
        for number, handler in former.items():
            signal.signal(number, handler)
