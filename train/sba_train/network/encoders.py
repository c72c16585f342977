"""The two encoders. Numbers in brackets are the paper's equations."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sba_runtime.features import GROUP_INPUTS, MAX_BUDGET
from sba_runtime.vocabulary import UNKNOWN

from .config import NetworkConfig
from .layers import BiGru, SequenceDropout
from .recurrence import narrowed


class Encoding(NamedTuple):
    """What the encoder computes once a sentence."""

    embedded: Tensor
    """x_i."""
    states: Tensor
    """h_i."""
    semantic_keys: Tensor
    copy_inputs: Tensor
    """Each source word's share of the decoder's next input, should that word be written.

    A decoder that takes none ignores this.
    """
    padding_bias: Tensor
    first_state: Tensor
    """d_0."""


class Encoder(nn.Module):
    """A two-layer bidirectional GRU over the words or, in `pgn-s`, over their families."""

    def __init__(self, config: NetworkConfig, embedding: nn.Embedding) -> None:
        super().__init__()
        width = 2 * config.encoder
        self.embedding = embedding
        self.families = Families(config) if config.encodes_structure else None
        inputs = 2 * config.structure if self.families else config.embedding
        self.layers = nn.ModuleList([BiGru(inputs, config.encoder), BiGru(width, config.encoder)])
        self.bridge = nn.Linear(width, config.decoder)
        self.styles = _tags(config.styles, config) if config.additions else None
        self.budgets = _tags(MAX_BUDGET + 1, config) if config.additions else None
        self.keys = nn.Linear(width, config.attention)
        self.copy_input = None
        if config.additions and config.copies:
            self.copy_input = nn.Linear(width + config.embedding, config.embedding, bias=False)
        self.dropout = SequenceDropout(config.dropout)

    def forward(self, batch: Mapping[str, Tensor]) -> Encoding:
        """Encode a batch. Without `style_ids`, headlines take the main corpus's style."""
        states = embedded = self.dropout(narrowed(self.embedding(batch["word_ids"])))
        if self.families:
            states = self.dropout(self.families.read(embedded, batch))
        for layer in self.layers:
            states = self.dropout(layer(states, batch["lengths"]))  # [1-5]
        across, down = batch["source_ids"][:, None], batch["source_ids"][:, :, None]
        real = (across != UNKNOWN).float()
        mean = (real / real.sum(dim=-1, keepdim=True)) @ states
        start = self.bridge(mean.squeeze(1))
        if self.styles and self.budgets:
            tagged = "style_ids" in batch
            style = self.styles(batch["style_ids"]) if tagged else self.styles.weight[0]
            start = start + style + self.budgets(batch["budgets"])
        copy_inputs = real.transpose(1, 2)
        if self.copy_input:
            shares = copy_inputs / (down == across).float().sum(dim=-1, keepdim=True)
            copy_inputs = self.copy_input(torch.cat([states, embedded], dim=-1)) * narrowed(shares)
        padding_bias = real[:, None].log()
        first_state = torch.tanh(start)  # [6]
        return Encoding(embedded, states, self.keys(states), copy_inputs, padding_bias, first_state)


def _tags(count: int, config: NetworkConfig) -> nn.Embedding:
    tags = nn.Embedding(count, config.decoder)
    nn.init.zeros_(tags.weight)
    return tags


class Families(nn.Module):
    """A bidirectional GRU over each word's family: the word and its direct dependents."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.labels = None
        if config.additions:
            self.labels = nn.Embedding(config.labels + 1, config.embedding)
            nn.init.normal_(self.labels.weight, std=0.3)
        self.gru = BiGru(config.embedding, config.structure)

    def read(self, embedded: Tensor, batch: Mapping[str, Tensor]) -> Tensor:
        """s_i."""
        inputs = embedded + narrowed(self.labels(batch["label_ids"])) if self.labels else embedded
        groups = [(batch[members], batch[sizes]) for members, sizes in GROUP_INPUTS]
        return functional.embedding(batch["family_places"], self.gru.summarize(inputs, groups))


class StructuralEncoder(Families):
    """The structural attention's keys, W' g_i + b'."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        self.keys = nn.Linear(2 * config.structure + config.embedding, config.structure_attention)

    def forward(self, embedded: Tensor, batch: Mapping[str, Tensor]) -> Tensor:
        """g_i = s_i ‖ x_i [12], projected."""
        keys: Tensor = self.keys(torch.cat([self.read(embedded, batch), embedded], dim=-1))
        return keys
