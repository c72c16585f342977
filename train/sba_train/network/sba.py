"""The whole network, and its loss."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from sba_runtime.vocabulary import END, UNKNOWN

from .config import NetworkConfig
from .decoder import Decoder, Folded, Memory, Prediction
from .encoders import Encoder, StructuralEncoder

EMBEDDING_SCALE = 0.35
"""The spread of initial embeddings: enough to drive a GRU, small enough for output weights."""
NO_TARGET = -1
"""Pads the rows of `target_ids`."""
_TINY = 1e-20


class Sba(nn.Module):
    """Structure-Based Attention: a pointer-generator that attends by meaning and by syntax."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        embedding = nn.Embedding(config.input_words, config.embedding)
        nn.init.normal_(embedding.weight, std=EMBEDDING_SCALE)
        self.encoder = Encoder(config, embedding)
        self.structure = StructuralEncoder(config) if config.fuses else None
        self.decoder = Decoder(config, embedding)

    def encode(self, batch: Mapping[str, Tensor]) -> tuple[Memory, Tensor]:
        """Run both encoders on a collated batch; return the memory and d_0."""
        encoding = self.encoder(batch)
        memory = Memory(
            states=encoding.states,
            keys=self.keys(encoding.embedded, encoding.semantic_keys, batch),
            copy_inputs=encoding.copy_inputs,
            copy_ids=batch["source_ids"][:, None],
            padding_bias=encoding.padding_bias,
        )
        return memory, encoding.first_state

    def keys(self, embedded: Tensor, semantic: Tensor, batch: Mapping[str, Tensor]) -> Tensor:
        """The semantic attention's keys, followed by the structural attention's if it has one."""
        if self.structure:
            semantic = torch.cat([semantic, self.structure(embedded, batch)], dim=-1)
        return semantic[:, None]

    def predict(self, batch: Mapping[str, Tensor], folded: Folded | None = None) -> Prediction:
        """Predict each word of `target_ids` from the true words before it.

        With `target_rows`, a source can have several targets: it names each one's source.
        """
        memory, first_state = self.encode(batch)
        if (rows := batch.get("target_rows")) is not None:
            memory = Memory(*(part.index_select(0, rows) for part in memory))
            first_state = first_state.index_select(0, rows)
        previous = functional.pad(batch["target_ids"][:, :-1].clamp(min=END), (1, 0), value=END)
        folded = folded or self.decoder.fold()
        inputs = self.decoder.embed(previous, memory, folded)
        hidden = self.decoder.unroll(inputs, first_state)
        prediction: Prediction = self.decoder(inputs, hidden, memory, folded)
        return prediction

    def forward(self, batch: Mapping[str, Tensor]) -> Tensor:
        """The negative log-likelihood of each real target word, row after row [17]."""
        folded = self.decoder.fold()
        prediction = self.predict(batch, folded)
        targets = batch["target_ids"]
        if not self.config.copies:
            targets = targets.masked_fill(targets >= self.config.output_words, UNKNOWN)
        sources = batch["source_ids"][batch.get("target_rows", slice(None))]
        copied = (prediction.fused * (targets[:, :, None] == sources[:, None])).sum(dim=-1)
        can_generate = (targets >= 0) & (targets < self.config.output_words)
        logits = self.decoder.logits(prediction.features, folded)
        generated = -functional.cross_entropy(
            logits.flatten(0, 1), (targets * can_generate).flatten(), reduction="none"
        ).view_as(targets)
        # In logarithms, so that a gate at 0 or 1 still gives a finite loss.
        gate = prediction.gate.squeeze(-1).float()
        return -torch.logaddexp(
            functional.logsigmoid(gate) + generated.masked_fill(~can_generate, math.log(_TINY)),
            functional.logsigmoid(-gate) + torch.log(copied + _TINY),
        )[targets != NO_TARGET]
