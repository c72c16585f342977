"""One step of beam search, as a module with no control flow, so that it exports whole."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sba_runtime.rules import STRUCK_OUT
from sba_runtime.vocabulary import END

from .decoder import Decoder, Memory
from .ops import reshape, take_rows, top_k

_MAX_GATE = 30.0  # Keeps the odds of copying finite.
_REPEATED_PAIR = 1000.0  # More than any quota.


class Plan(NamedTuple):
    """What holds for a whole search. docs/bundle.md gives the shapes."""

    word_bias: Tensor
    word_limits: Tensor
    limit_offsets: Tensor
    parent_rows: Tensor
    best_offsets: Tensor
    length_penalty: Tensor
    beam_size: Tensor
    fan_out: Tensor


class State(NamedTuple):
    """The live hypotheses, best first, and the best finished ones."""

    hidden: Tensor
    history: Tensor
    """The words so far, newest first, so that no step needs to know its position."""
    scores: Tensor
    chars_left: Tensor
    end_bias: Tensor
    length: Tensor
    best_history: Tensor
    best_scores: Tensor


class BeamStep(nn.Module):
    """Offers each hypothesis its ending, and extends the beam by one word.

    A sentence is done, and its `scores` are all -inf, once its best live hypothesis would lose
    even if it ended at no cost. Later steps, taken for its batch mates, leave its result alone.
    """

    def __init__(self, decoder: Decoder) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(self, memory: Memory, plan: Plan, state: State) -> State:
        """Take one step."""
        hidden, weights, log_gate = self.next_word(memory, state)
        base = state.scores[:, :, None] + log_gate

        ended = (base + weights[:, :, END : END + 1].log()).squeeze(-1) + state.end_bias
        ended = ended / state.length**plan.length_penalty
        best_scores, places = _best(torch.cat([state.best_scores, ended], dim=1), plan.beam_size)
        finished = torch.cat([state.best_history, state.history], dim=1)
        best_history = take_rows(finished, places + plan.best_offsets)

        # Only each hypothesis's likeliest words need a logarithm, or a check against the limits.
        top_weights, words = top_k(weights + plan.word_bias, plan.fan_out)
        allowed, chars_left, end_bias = _apply_limits(words, plan, state)
        candidates = torch.where(allowed, base + top_weights.relu().log(), -torch.inf)
        scores, chosen = _best(reshape(candidates, 0, -1), plan.beam_size)

        def pick(values: Tensor) -> Tensor:
            return reshape(values, 0, -1).gather(1, chosen)

        parents = plan.parent_rows.gather(1, chosen)
        earlier = take_rows(state.history, parents)[:, :, :-1]
        length = state.length + 1
        leads = scores[:, :1] / length**plan.length_penalty > best_scores[:, :1]
        return State(
            hidden=take_rows(hidden, parents),
            history=torch.cat([pick(words)[:, :, None], earlier], dim=-1),
            scores=torch.where(leads, scores, -torch.inf),
            chars_left=pick(chars_left),
            end_bias=pick(end_bias),
            length=length,
            best_history=best_history,
            best_scores=best_scores,
        )

    def next_word(self, memory: Memory, state: State) -> tuple[Tensor, Tensor, Tensor]:
        """d_t, P(w) / p for every id, and log p. Dividing by p spares a pass over the words."""
        inputs = self.decoder.embed(state.history[:, :, :1].squeeze(-1), memory)
        hidden = self.decoder.advance(inputs, state.hidden)
        prediction = self.decoder(inputs, hidden, memory)
        generated = torch.softmax(self.decoder.logits(prediction.features), dim=-1)
        odds = torch.exp(-prediction.gate.clamp(min=-_MAX_GATE))
        copied = prediction.fused * odds
        weights = torch.cat([generated, copied * 0], dim=-1).scatter_add(2, memory.copy_ids, copied)
        return hidden, weights, -torch.log(1 + odds)


def _best(scores: Tensor, count: Tensor) -> tuple[Tensor, Tensor]:
    """`top_k` for scores that may be -inf, which CUDA's `TopK` ranks below its own padding."""
    _, places = top_k(scores.clamp(min=STRUCK_OUT), count)
    return scores.gather(1, places), places


def _apply_limits(words: Tensor, plan: Plan, state: State) -> tuple[Tensor, Tensor, Tensor]:
    """Whether each candidate is allowed, the characters it leaves, and the cost of ending on it."""
    limits = functional.embedding(words + plan.limit_offsets, plan.word_limits)
    quota, quota_in_a_row, chars, end_bias = torch.split(limits, [1, 1, 1, 1], dim=-1)
    history = state.history[:, :, None]
    previous, words = history[..., :1], words[..., None]
    # An earlier use spends one of a word's quota, or all of it if it followed the same word.
    costs = torch.where(history[..., 1:] == previous, _REPEATED_PAIR, 1.0)
    spent = (words == history[..., :-1]).to(costs.dtype) @ costs.transpose(2, 3)
    chars_left = state.chars_left[:, :, None, None] - chars
    allowed = (spent < torch.where(words == previous, quota_in_a_row, quota)) & (chars_left >= 0)
    return allowed.squeeze(-1), chars_left, end_bias
