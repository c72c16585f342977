"""The network's sizes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NetworkConfig:
    """Widths. `encoder` and `structure` are for each direction."""

    input_words: int
    output_words: int
    labels: int
    styles: int = 1
    embedding: int = 128
    encoder: int = 96
    structure: int = 32
    decoder: int = 192
    attention: int = 64
    structure_attention: int = 32
    dropout: float = 0.2
