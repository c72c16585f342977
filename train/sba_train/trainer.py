"""The training loop."""

import math
import random
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from sba_runtime.errors import DeviceError, SbaError
from sba_runtime.vocabulary import UNKNOWN

from .checkpoint import Checkpoint
from .corpus import Corpus, Example, batches, draw_budgets, to_tensors
from .distillation import Teacher, cross_entropy
from .network import Sba
from .risk import Risk
from .settings import Settings

BEST, LAST = "best.pt", "last.pt"
_WORD_DROPOUT = 0.05
_WEIGHT_DECAY = 0.03
_MAX_GRADIENT_NORM = 2.0
_WARM_UP_SHARE = 0.02
_LIKELIHOOD_BESIDE_RISK = 0.03  # Keeps the headlines fluent.


def pick_device(name: str) -> torch.device:
    """Resolve auto, cpu or cuda."""
    if name == "cpu":
        return torch.device("cpu")
    if name == "cuda" and not torch.cuda.is_available():
        raise DeviceError(
            "PyTorch sees no CUDA device; install a CUDA build of torch and NVIDIA's driver, "
            "or use --device cpu"
        )
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


@torch.no_grad()
def validate(
    network: Sba, examples: list[Example], device: torch.device, risk: Risk | None = None
) -> float:
    """The loss per word, or the risk per pair, in float32."""
    network.eval()
    groups = batches(examples, 64, random.Random(0))
    losses = torch.cat(
        [risk(group, device) if risk else network(to_tensors(group, device)) for group in groups]
    )
    network.train()
    return losses.mean().item()


def train(
    start: Checkpoint,
    corpus: Corpus,
    settings: Settings,
    device: torch.device,
    out: Path,
    teacher: Teacher | None = None,
) -> None:
    """Train `start.network`, and write the best and the last checkpoint into `out`."""
    network = start.network.to(device).train()
    steps = settings.max_steps or settings.epochs * -(-corpus.epoch_size // settings.batch_size)
    optimizer = torch.optim.AdamW(
        network.parameters(), settings.learning_rate, weight_decay=_WEIGHT_DECAY, fused=True
    )
    warm_up = math.ceil(steps * _WARM_UP_SHARE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warm_up, 1 - step / steps)
    )
    bfloat16 = has_bfloat16(device)
    _say(f"{steps} steps on {device}, in {'bfloat16' if bfloat16 else 'float32'}")

    risk = Risk(start) if settings.minimize_risk else None
    best = math.inf
    draw = random.Random(settings.seed)
    recent: list[Tensor] = []
    stream = islice(_endless_batches(corpus, settings), steps)
    progress = tqdm(stream, "training", steps, leave=False, unit=" steps", disable=None)
    for step, group in enumerate(progress, 1):
        batch = to_tensors(group, device, draw_budgets(group, draw))
        hidden = torch.rand(batch["word_ids"].shape, device=device) < _WORD_DROPOUT
        masked = batch | {"word_ids": batch["word_ids"].masked_fill(hidden, UNKNOWN)}
        with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
            losses = cross_entropy(network, masked, teacher(batch)) if teacher else network(masked)
            loss = losses.mean()
            if risk:
                loss = risk(group, device).mean() + _LIKELIHOOD_BESIDE_RISK * loss
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
        optimizer.step()
        schedule.step()
        recent.append(loss.detach())
        if step % settings.validate_every and step < steps:
            continue

        dev_loss = validate(network, corpus.dev, device, risk)
        if not math.isfinite(dev_loss) or not _fits_half_precision(network):
            raise SbaError(
                f"training diverged by step {step}; earlier checkpoints are kept. "
                "Try a lower --learning-rate"
            )
        state = {"step": step, "dev_loss": dev_loss, "taught": bool(teacher), **asdict(settings)}
        checkpoint = replace(start, training=state)
        checkpoint.save(out / LAST)
        if dev_loss < best:
            best = dev_loss
            checkpoint.save(out / BEST, torch.float16)
        _say(
            f"step {step}/{steps}: loss {torch.stack(recent).mean():.3f}, "
            f"dev {'risk' if risk else 'loss'} {dev_loss:.3f}, "
            f"epsilon {network.decoder.epsilon.item():.3f}"
            + (", best so far" if dev_loss == best else "")
        )
        recent.clear()


def _endless_batches(corpus: Corpus, settings: Settings) -> Iterator[list[Example]]:
    order = random.Random(settings.seed)
    while True:
        yield from batches(corpus.draw_epoch(order), settings.batch_size, order)


def _fits_half_precision(network: Sba) -> bool:
    return all(weight.detach().half().isfinite().all() for weight in network.parameters())


def _say(message: str) -> None:
    tqdm.write(message, sys.stderr)
