"""The settings of a training run."""

from dataclasses import dataclass

from .network import NetworkConfig


@dataclass(frozen=True)
class Settings:
    """docs/training.md explains each one."""

    epochs: int = 10
    max_steps: int | None = None
    batch_size: int = 64
    learning_rate: float = 0.002
    dropout: float = NetworkConfig.dropout
    input_words: int = 24_000
    output_words: int = 4_000
    validate_every: int = 1_000
    seed: int = 0
