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
    encoder: int = 128
    structure: int = 64
    decoder: int = 256
    attention: int = 128
    structure_attention: int = 64
    dropout: float = 0.2
