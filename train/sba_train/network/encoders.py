"""The two encoders. Numbers in brackets are the paper's equations."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sba_runtime.features import MAX_BUDGET
from sba_runtime.vocabulary import UNKNOWN

from .config import NetworkConfig
from .layers import BiGru, SequenceDropout
from .ops import take_rows


class Encoding(NamedTuple):
    """What the encoder computes once a sentence."""

    embedded: Tensor
    """x_i."""
    states: Tensor
    """h_i."""
    semantic_keys: Tensor
    copy_inputs: Tensor
    """Each source word's share of the decoder's next input, should that word be written."""
    padding_bias: Tensor
    first_state: Tensor
    """d_0."""


class Encoder(nn.Module):
    """A two-layer bidirectional GRU over the words."""

    def __init__(self, config: NetworkConfig, embedding: nn.Embedding) -> None:
        super().__init__()
        width = 2 * config.encoder
        self.embedding = embedding
        self.layers = nn.ModuleList(
            [BiGru(config.embedding, config.encoder), BiGru(width, config.encoder)]
        )
        self.bridge = nn.Linear(width, config.decoder)
        self.styles = nn.Embedding(config.styles, config.decoder)
        nn.init.zeros_(self.styles.weight)
        self.budgets = nn.Embedding(MAX_BUDGET + 1, config.decoder)
        nn.init.zeros_(self.budgets.weight)
        self.keys = nn.Linear(width, config.attention)
        self.copy_input = nn.Linear(width + config.embedding, config.embedding, bias=False)
        self.dropout = SequenceDropout(config.dropout)

    def forward(
        self,
        word_ids: Tensor,
        source_ids: Tensor,
        lengths: Tensor,
        budgets: Tensor,
        style_ids: Tensor | None = None,
    ) -> Encoding:
        """Encode a batch. Without `style_ids`, headlines take the main corpus's style."""
        states = embedded = self.dropout(self.embedding(word_ids))
        for layer in self.layers:
            states = self.dropout(layer(states, lengths))  # [1-5]
        style = self.styles.weight[0] if style_ids is None else self.styles(style_ids)
        across, down = source_ids[:, None], source_ids[:, :, None]
        real = (across != UNKNOWN).float()
        mean = (real / real.sum(dim=-1, keepdim=True)) @ states
        first_state = torch.tanh(
            self.bridge(mean.squeeze(1)) + style + self.budgets(budgets)
        )  # [6]
        shares = real.transpose(1, 2) / (down == across).float().sum(dim=-1, keepdim=True)
        copy_inputs = self.copy_input(torch.cat([states, embedded], dim=-1)) * shares
        padding_bias = real[:, None].log()
        return Encoding(embedded, states, self.keys(states), copy_inputs, padding_bias, first_state)


class StructuralEncoder(nn.Module):
    """A bidirectional GRU over each word's family: the word and its direct dependents."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.labels = nn.Embedding(config.labels + 1, config.embedding)
        nn.init.normal_(self.labels.weight, std=0.3)
        self.gru = BiGru(config.embedding, config.structure)
        self.keys = nn.Linear(2 * config.structure + config.embedding, config.structure_attention)

    def forward(
        self,
        embedded: Tensor,
        semantic_keys: Tensor,
        label_ids: Tensor,
        family_places: Tensor,
        small_members: Tensor,
        small_sizes: Tensor,
        large_members: Tensor,
        large_sizes: Tensor,
    ) -> Tensor:
        """The semantic attention's keys, followed by the structural attention's, W' g_i + b'."""
        inputs = embedded + self.labels(label_ids)
        groups = [
            self.gru.summarize(take_rows(inputs, members), sizes)
            for members, sizes in [(small_members, small_sizes), (large_members, large_sizes)]
        ]
        structure = functional.embedding(family_places, torch.cat(groups))  # s_i
        keys = self.keys(torch.cat([structure, embedded], dim=-1))  # [12]
        return torch.cat([semantic_keys, keys], dim=-1)[:, None]
