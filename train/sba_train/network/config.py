"""The network's variant and sizes."""

from dataclasses import dataclass
from typing import Literal

Variant = Literal["seq2seq", "pgn", "pgn-s", "pgn-ss", "sba"]


@dataclass(frozen=True)
class NetworkConfig:
    """docs/model.md explains the variants. `encoder` and `structure` are for each direction."""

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
    variant: Variant = "sba"
    additions: bool = True
    """Without them, the network is the paper's."""

    @property
    def copies(self) -> bool:
        """Whether the decoder can point at a source word."""
        return self.variant != "seq2seq"

    @property
    def encodes_structure(self) -> bool:
        """Whether the encoder reads s_i in place of x_i."""
        return self.variant == "pgn-s"

    @property
    def fuses(self) -> bool:
        """Whether there is a structural attention."""
        return self.variant in ("pgn-ss", "sba")
