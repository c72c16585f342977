"""The settings of a training run."""

from dataclasses import dataclass

from .network import NetworkConfig

SIZES: dict[str, dict[str, int]] = {
    "small": {},
    "large": {
        "encoder": 128,
        "structure": 64,
        "decoder": 256,
        "attention": 128,
        "structure_attention": 64,
    },
}
"""Widths that differ from `NetworkConfig`'s own."""


@dataclass(frozen=True)
class Settings:
    """docs/training.md explains each one."""

    epochs: int = 10
    max_steps: int | None = None
    batch_size: int = 64
    learning_rate: float = 0.002
    dropout: float = NetworkConfig.dropout
    size: str = "small"
    input_words: int = 24_000
    output_words: int = 1_024
    validate_every: int = 1_000
    seed: int = 0
    minimize_risk: bool = False
