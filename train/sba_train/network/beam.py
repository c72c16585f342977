"""One step of beam search, as a module with no control flow, so that it exports whole.

An operation on a few numbers costs as much as one on thousands, so the step has few of them. It
keeps probabilities, not logarithms: one `minimum` then applies every limit, and one `top_k` picks
the beam. It only logs its choices, and the host reads the headlines out of that log.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sba_runtime.sentence import MAX_WORDS
from sba_runtime.vocabulary import END

from .decoder import Decoder, Memory, Prediction
from .ops import divide, look_up, reshape, take_rows, top_k


class Plan(NamedTuple):
    """What holds for a whole search. docs/bundle.md gives the shapes."""

    word_chars: Tensor
    may_end: Tensor
    offsets: Tensor
    one_less: Tensor
    length_weights: Tensor
    beam_size: Tensor


class State(NamedTuple):
    """The live hypotheses, best first, and the log of all steps so far."""

    hidden: Tensor
    previous: Tensor
    probabilities: Tensor
    quotas: Tensor
    chars_left: Tensor
    length: Tensor
    choices: Tensor
    endings: Tensor


class BeamStep(nn.Module):
    """Offers each hypothesis its ending, and extends the beam by one word.

    A sentence is done, and its `probabilities` are all 0, once its best live hypothesis would lose
    even if it ended at no cost. Later steps, taken for its batch mates, leave its result alone.
    """

    def __init__(self, decoder: Decoder) -> None:
        super().__init__()
        self.decoder = decoder
        with torch.no_grad():
            self.folded = decoder.fold()

    def forward(self, memory: Memory, plan: Plan, state: State) -> State:
        """Take one step."""
        hidden, extended = self.extend(memory, state)
        ids = self.decoder.output_words + MAX_WORDS

        ended = extended[:, :, END] * plan.may_end.gather(1, state.previous)
        ended = ended[:, :, None].log() * look_up(plan.length_weights, state.length)
        endings = state.endings.scatter(2, state.length, ended)

        # Both limits are whole numbers: 1 or more leaves a probability alone, and less strikes it.
        quotas = state.quotas.scatter_add(2, state.previous[:, :, None], plan.one_less)
        chars_left = state.chars_left - plan.word_chars
        allowed = torch.minimum(torch.minimum(extended, quotas), chars_left)
        probabilities, chosen = top_k(reshape(allowed, 0, -1), plan.beam_size)
        chosen = chosen + plan.offsets
        parents, words = divide(chosen, ids)

        length = state.length + 1
        probabilities = probabilities[:, :, None].relu()
        prospect = probabilities.amax(1, True).log() * look_up(plan.length_weights, length)
        return State(
            hidden=take_rows(hidden, parents),
            previous=words,
            probabilities=torch.where(prospect > endings.amax((1, 2), True), probabilities, 0),
            quotas=take_rows(quotas, parents),
            chars_left=functional.embedding(chosen, reshape(chars_left, -1, 1)),
            length=length,
            choices=state.choices.scatter(2, state.length, chosen[:, :, None]),
            endings=endings,
        )

    def predict(
        self, memory: Memory, previous: Tensor, hidden: Tensor
    ) -> tuple[Tensor, Prediction]:
        """d_t, and what the decoder makes of it."""
        inputs = self.decoder.embed(previous, memory, self.folded)
        hidden = self.decoder.advance(inputs, hidden)
        return hidden, self.decoder(inputs, hidden, memory, self.folded)

    def extend(self, memory: Memory, state: State) -> tuple[Tensor, Tensor]:
        """d_t, and the probability of each hypothesis with each id after it."""
        hidden, prediction = self.predict(memory, state.previous, state.hidden)
        # p and 1 - p. ONNX Runtime's `Sigmoid` is too coarse near 0 and 1.
        gate = torch.softmax(functional.pad(prediction.gate, (0, 1)), dim=-1)
        generates, copies = torch.split(gate * state.probabilities, [1, 1], dim=-1)
        logits = self.decoder.logits(prediction.features, self.folded)
        generated = torch.softmax(logits, dim=-1) * generates
        extended = functional.pad(generated, (0, MAX_WORDS))
        return hidden, extended.scatter_add(2, memory.copy_ids, prediction.fused * copies)
