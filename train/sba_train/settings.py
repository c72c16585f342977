"""The settings that decide what a run learns. docs/training.md explains each one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from .network.config import NetworkConfig, Variant

Preset = Literal["default", "paper"]
Size = Literal["small", "large", "paper"]
Precision = Literal["auto", "float32", "bfloat16"]

_WIDTHS = ("embedding", "encoder", "structure", "decoder", "attention", "structure_attention")
SIZES: dict[str, dict[str, Any]] = {
    "small": {},
    "large": dict(zip(_WIDTHS, (128, 128, 64, 256, 128, 64), strict=True)),
    "paper": dict(zip(_WIDTHS, (256, 256, 128, 256, 256, 256), strict=True)),
}
"""Widths that differ from `NetworkConfig`'s own."""

PAPER: dict[str, Any] = {
    "size": "paper",
    "input_words": 70_000,
    "output_words": 5_000,
    "batch_size": 64,
    "learning_rate": 0.0004,
    "dropout": 0.0,
}
"""What the paper gives. It names no dropout, and its Adam is PyTorch's default one."""


@dataclass(frozen=True)
class Settings:
    """With their defaults for a new model."""

    preset: Preset = "default"
    variant: Variant = "sba"
    size: Size | None = "small"
    """None where a trained model settles it."""
    input_words: int = 24_000
    output_words: int = 1_024
    epochs: int = 10
    max_steps: int | None = None
    patience: int = 5
    batch_size: int = 64
    learning_rate: float = 0.002
    dropout: float = NetworkConfig.dropout
    precision: Precision = "auto"
    validate_every: int | None = None
    dev_size: int = 2_000
    seed: int = 0
    minimize_risk: bool = False

    @classmethod
    def of(cls, chosen: Mapping[str, Any]) -> "Settings":
        """What the user chose, over its preset."""
        return cls(**(PAPER if chosen.get("preset") == "paper" else {}) | dict(chosen))

    @property
    def additions(self) -> bool:
        """Whether the run goes beyond the paper."""
        return self.preset != "paper"


FREE_ON_RESUME = frozenset({"epochs", "max_steps", "patience", "validate_every"})
"""They say when to look and when to stop, and change no step."""
