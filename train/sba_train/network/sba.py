"""The whole network, and its loss."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from sba_runtime.features import ENCODER_INPUTS, STRUCTURE_INPUTS
from sba_runtime.vocabulary import END

from .config import NetworkConfig
from .decoder import Decoder, Memory, Prediction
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
        self.structure = StructuralEncoder(config)
        self.decoder = Decoder(config, embedding)

    def encode(self, batch: Mapping[str, Tensor]) -> tuple[Memory, Tensor]:
        """Run both encoders on a collated batch; return the memory and d_0."""
        encoding = self.encoder(*(batch[name] for name in ENCODER_INPUTS), batch.get("style_ids"))
        memory = Memory(
            states=encoding.states,
            keys=self.structure(
                encoding.embedded,
                encoding.semantic_keys,
                *(batch[name] for name in STRUCTURE_INPUTS),
            ),
            copy_inputs=encoding.copy_inputs,
            copy_ids=batch["source_ids"][:, None],
            padding_bias=encoding.padding_bias,
        )
        return memory, encoding.first_state

    def predict(self, batch: Mapping[str, Tensor]) -> Prediction:
        """Predict each word of `target_ids` from the true words before it.

        With `target_rows`, a source can have several targets: it names each one's source.
        """
        memory, first_state = self.encode(batch)
        if (rows := batch.get("target_rows")) is not None:
            memory = Memory(*(part.index_select(0, rows) for part in memory))
            first_state = first_state.index_select(0, rows)
        previous = functional.pad(batch["target_ids"][:, :-1].clamp(min=END), (1, 0), value=END)
        folded = self.decoder.fold()
        inputs = self.decoder.embed(previous, memory, folded)
        hidden, _ = self.decoder.gru(inputs, first_state[None].to(inputs.dtype))
        prediction: Prediction = self.decoder(inputs, hidden, memory, folded)
        return prediction

    def forward(self, batch: Mapping[str, Tensor]) -> Tensor:
        """The negative log-likelihood of each real target word, row after row [17]."""
        prediction = self.predict(batch)
        targets = batch["target_ids"]
        real = targets != NO_TARGET
        sources = batch["source_ids"][batch.get("target_rows", slice(None))]
        matches = targets[:, :, None] == sources[:, None]
        copied = (prediction.fused * matches).sum(dim=-1)[real]
        words = targets[real]
        can_generate = words < self.config.output_words
        logits = self.decoder.logits(prediction.features[real], self.decoder.fold()).float()
        generated = torch.softmax(logits, dim=-1).gather(1, (words * can_generate)[:, None])[:, 0]
        # In logarithms, so that a gate at 0 or 1 still gives a finite loss.
        gate = prediction.gate[real].squeeze(-1).float()
        return -torch.logaddexp(
            functional.logsigmoid(gate) + torch.log(generated * can_generate + _TINY),
            functional.logsigmoid(-gate) + torch.log(copied + _TINY),
        )
