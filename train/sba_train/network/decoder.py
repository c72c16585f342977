"""The decoder, its fused attention and the copy gate.

The second axis of every tensor is the headline's words in training and the beam in search, so
both run the same code. Numbers in brackets are the paper's equations.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sba_runtime.sentence import MAX_WORDS
from sba_runtime.vocabulary import UNKNOWN

from . import recurrence
from .config import NetworkConfig
from .layers import SequenceDropout

_SURE = 1e4  # A logit whose sigmoid is exactly 1.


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
    """Semantic and, if there is one, structural, on the last axis but one."""
    fused: Tensor


class Attention(nn.Module):
    """The weights of an additive attention, whose keys are projected once a sentence."""

    def __init__(self, decoder: int, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(decoder, width, bias=False)
        self.score = nn.Linear(width, 1, bias=False)


class Folded(NamedTuple):
    """The decoder's weights, rearranged once so that a step needs fewer operations."""

    embeddings: Tensor
    """For every id. A source's place has that of the unknown word."""
    queries: Tensor
    scorers: Tensor
    shares: Tensor
    """Of the two attentions in the fused one."""


def attend(hidden: Tensor, memory: Memory, folded: Folded) -> Tensor:
    """Both attentions in one pass, as [batch, states, 2, words]. Padding gets none."""
    queries = functional.linear(hidden, folded.queries)[:, :, None].to(memory.keys.dtype)
    if recurrence.applies(queries):
        # tanh x = 2 sigmoid 2x - 1, which a CPU computes faster; the softmax ignores the 1.
        energies = functional.linear((2 * queries + 2 * memory.keys).sigmoid_(), 2 * folded.scorers)
    else:
        energies = functional.linear(torch.tanh(queries + memory.keys), folded.scorers)
    return torch.softmax(energies.transpose(2, 3) + memory.padding_bias, dim=-1)


class Decoder(nn.Module):
    """A GRU over the words written so far, with its attentions, generator and gate."""

    def __init__(self, config: NetworkConfig, embedding: nn.Embedding) -> None:
        super().__init__()
        features = config.decoder + 2 * config.encoder
        self.output_words = config.output_words
        self.embedding = embedding
        self.gru = nn.GRU(config.embedding, config.decoder, batch_first=True)
        self.semantic = Attention(config.decoder, config.attention)
        self.structural = None
        if config.fuses:
            self.structural = Attention(config.decoder, config.structure_attention)
        self.log_epsilon = nn.Parameter(torch.zeros(()), requires_grad=config.variant == "sba")
        self.features = nn.Linear(features, config.embedding)
        self.output_bias = nn.Parameter(torch.zeros(config.output_words))
        self.output = None  # With our additions, W_y is the output words' embeddings.
        if not config.additions:
            self.output = nn.Linear(config.embedding, config.output_words, bias=False)
        self.gate = nn.Linear(features + config.embedding, 1) if config.copies else None
        self.reads_copies = config.additions and config.copies
        self.dropout = SequenceDropout(config.dropout)

    @property
    def epsilon(self) -> Tensor:
        """The weight of the structural attention, positive by construction."""
        return self.log_epsilon.exp()

    def fold(self) -> Folded:
        """To be called again whenever the weights have changed."""
        known = self.embedding.weight[: self.output_words]
        both = [each for each in (self.semantic, self.structural) if each]
        shares = torch.stack([torch.ones_like(self.epsilon), self.epsilon][: len(both)])
        return Folded(
            embeddings=torch.cat([known, known[UNKNOWN].repeat(MAX_WORDS, 1)]),
            queries=torch.cat([each.query.weight for each in both]),
            scorers=torch.block_diag(*(each.score.weight for each in both)),  # type: ignore[no-untyped-call]
            shares=(shares / shares.sum())[:, None],
        )

    def embed(self, previous: Tensor, memory: Memory, folded: Folded) -> Tensor:
        """A word's embedding, plus what the encoder made of that word in the source."""
        embedded = recurrence.narrowed(functional.embedding(previous, folded.embeddings))
        if self.reads_copies:
            places = (previous[:, :, None] == memory.copy_ids).to(memory.copy_inputs.dtype)
            embedded = embedded + places @ memory.copy_inputs
        inputs: Tensor = self.dropout(embedded)
        return inputs

    def unroll(self, inputs: Tensor, first_state: Tensor) -> Tensor:
        """d_t at every word of known headlines."""
        if not recurrence.applies(inputs):
            return recurrence.stock(self.gru, inputs, first_state[None])
        batch, length, _ = inputs.shape
        order = torch.arange(batch * length).view(batch, length).T.reshape(1, -1)
        states = recurrence.run([self.gru], inputs, order, [batch] * length, first_state[None])
        return states.view(length, batch, -1).transpose(0, 1).contiguous()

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

    def forward(self, inputs: Tensor, hidden: Tensor, memory: Memory, folded: Folded) -> Prediction:
        """Attend to the source from the decoder's states d_t."""
        attentions = attend(hidden, memory, folded)  # [7, 8, 13, 14]
        fused = (attentions * folded.shares).sum(dim=2)  # [15]
        context = fused @ memory.states  # [16]
        joined = torch.cat([self.dropout(hidden), context], dim=-1)
        features = torch.tanh(self.features(joined))  # [10]
        if self.gate:
            gate = self.gate(torch.cat([joined, inputs], dim=-1))
        else:
            gate = features[:, :, :1] + _SURE  # A constant would need a shape from the host.
        return Prediction(features, gate, attentions, fused)

    def logits(self, features: Tensor, folded: Folded) -> Tensor:
        """The scores whose softmax is P_V [11]."""
        weights = self.output.weight if self.output else folded.embeddings[: self.output_words]
        return functional.linear(features, weights, self.output_bias)
