"""The decoder, its fused attention and the copy gate.

The second axis of every tensor is the headline's words in training and the beam in search, so
both run the same code. Numbers in brackets are the paper's equations.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sba_runtime.sentence import MAX_WORDS
from sba_runtime.vocabulary import UNKNOWN

from .config import NetworkConfig
from .layers import SequenceDropout


class Memory(NamedTuple):
    """All that the decoder knows of the source."""

    states: Tensor
    keys: Tensor
    """The semantic attention's, then the structural attention's."""
    copy_inputs: Tensor
    copy_ids: Tensor
    padding_bias: Tensor


class Prediction(NamedTuple):
    """The parts of the next word's distribution."""

    features: Tensor
    """tanh(W_h [d_t ‖ c_t] + b_h), which `Decoder.logits` turns into scores."""
    gate: Tensor
    """The logit of p, the probability of generating and not copying."""
    attentions: Tensor
    """Semantic and structural, on the last axis but one."""
    fused: Tensor


class Attention(nn.Module):
    """The weights of an additive attention, whose keys are projected once a sentence."""

    def __init__(self, decoder: int, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(decoder, width, bias=False)
        self.score = nn.Linear(width, 1, bias=False)


def attend(
    attentions: Sequence[Attention], hidden: Tensor, keys: Tensor, padding_bias: Tensor
) -> Tensor:
    """Distributions over the real source words: [batch, states, attentions, words].

    The attentions' keys lie side by side, so that all take one pass.
    """
    queries = functional.linear(hidden, torch.cat([each.query.weight for each in attentions]))
    scorers = torch.block_diag(*(each.score.weight for each in attentions))  # type: ignore[no-untyped-call]
    mixed = torch.tanh(queries[:, :, None].to(keys.dtype) + keys)
    energies = functional.linear(mixed, scorers).transpose(2, 3)
    return torch.softmax(energies + padding_bias, dim=-1)


class Decoder(nn.Module):
    """A GRU over the words written so far. Its output weights are the words' embeddings."""

    def __init__(self, config: NetworkConfig, embedding: nn.Embedding) -> None:
        super().__init__()
        features = config.decoder + 2 * config.encoder
        self.output_words = config.output_words
        self.embedding = embedding
        self.gru = nn.GRU(config.embedding, config.decoder, batch_first=True)
        self.semantic = Attention(config.decoder, config.attention)
        self.structural = Attention(config.decoder, config.structure_attention)
        self.log_epsilon = nn.Parameter(torch.zeros(()))
        self.features = nn.Linear(features, config.embedding)
        self.output_bias = nn.Parameter(torch.zeros(config.output_words))
        self.gate = nn.Linear(features + config.embedding, 1)
        self.dropout = SequenceDropout(config.dropout)

    @property
    def epsilon(self) -> Tensor:
        """The weight of the structural attention, positive by construction."""
        return self.log_epsilon.exp()

    def embed(self, previous: Tensor, memory: Memory) -> Tensor:
        """A word's embedding, plus what the encoder made of that word in the source."""
        known = self.embedding.weight[: self.output_words]
        by_id = torch.cat([known, known[UNKNOWN].repeat(MAX_WORDS, 1)])
        places = (previous[:, :, None] == memory.copy_ids).to(memory.copy_inputs.dtype)
        embedded = functional.embedding(previous, by_id)
        inputs: Tensor = self.dropout(embedded + places @ memory.copy_inputs)
        return inputs

    def advance(self, inputs: Tensor, hidden: Tensor) -> Tensor:
        """One step of `self.gru`, in plain operations: a `GRU` node involves the host."""
        gru, width = self.gru, self.gru.hidden_size
        from_input = functional.linear(inputs, gru.weight_ih_l0, gru.bias_ih_l0)  # type: ignore[arg-type]
        from_state = functional.linear(hidden, gru.weight_hh_l0, gru.bias_hh_l0)  # type: ignore[arg-type]
        input_gates, input_new = torch.split(from_input, [2 * width, width], dim=-1)
        state_gates, state_new = torch.split(from_state, [2 * width, width], dim=-1)
        reset, update = torch.split(
            torch.sigmoid(input_gates + state_gates), [width, width], dim=-1
        )
        new = torch.tanh(input_new + reset * state_new)
        advanced: Tensor = new + update * (hidden - new)
        return advanced

    def forward(self, inputs: Tensor, hidden: Tensor, memory: Memory) -> Prediction:
        """Attend to the source from the decoder's states d_t."""
        both = (self.semantic, self.structural)
        attentions = attend(both, hidden, memory.keys, memory.padding_bias)  # [7, 8, 13, 14]
        shares = torch.stack([torch.ones_like(self.epsilon), self.epsilon]) / (1 + self.epsilon)
        fused = (attentions * shares[:, None]).sum(dim=2)  # [15]
        context = fused @ memory.states  # [16]
        joined = torch.cat([self.dropout(hidden), context], dim=-1)
        features = torch.tanh(self.features(joined))  # [10]
        gate = self.gate(torch.cat([joined, inputs], dim=-1))
        return Prediction(features, gate, attentions, fused)

    def logits(self, features: Tensor) -> Tensor:
        """The scores whose softmax is P_V [11]."""
        weights = self.embedding.weight[: self.output_words]
        return functional.linear(features, weights, self.output_bias)
