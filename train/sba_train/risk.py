"""Minimum-risk training: move probability to those of the model's own headlines that score best.

The hypotheses come from the runtime's search, and one that its checks reject scores nothing.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise

import torch
from torch import Tensor

from sba_runtime.features import collate
from sba_runtime.options import Options
from sba_runtime.rendering import Renderer
from sba_runtime.rules import Rules
from sba_runtime.search import finished
from sba_runtime.spelling import fold_all
from sba_runtime.vetting import Vetter
from sba_runtime.vetting.english import stem
from sba_runtime.vocabulary import END

from .checkpoint import Checkpoint
from .corpus import Example, to_tensors
from .eager import EagerEngine
from .network.sba import NO_TARGET

_HYPOTHESES = 16
_SEARCH = Options(beam_size=8, length_penalty=1.2)
_SHARPNESS = 10.0  # Turns the search's scores into a distribution over a sentence's hypotheses.


class Risk:
    """Each example's loss: one less its hypotheses' expected overlap with its target."""

    def __init__(self, model: Checkpoint) -> None:
        self._network = model.network
        self._rules = Rules(model.vocabulary)
        self._renderer = Renderer(model.vocabulary, uses_spaces=True)  # Only words are read.

    def __call__(self, examples: Sequence[Example], device: torch.device) -> Tensor:
        """The examples must have their `text`."""
        found = self._search(examples, device)
        batch = to_tensors(examples, device)
        owners = [row for row, hypotheses in enumerate(found) for _ in hypotheses]
        ranks = [rank for hypotheses in found for rank in range(len(hypotheses))]
        written = [torch.tensor([*ids, END]) for hypotheses in found for ids, _ in hypotheses]
        if not written:
            return torch.ones(len(examples), device=device)
        targets = torch.nn.utils.rnn.pad_sequence(written, True, NO_TARGET).to(device)
        rows = torch.tensor(owners, device=device)
        losses = self._network(batch | {"target_ids": targets, "target_rows": rows})
        real = targets != NO_TARGET
        totals = losses.new_zeros(targets.shape).masked_scatter(real, losses).sum(dim=1)
        scores = -totals / real.sum(dim=1) ** _SEARCH.length_penalty

        logits = scores.new_full((len(examples), _HYPOTHESES), -1e4)
        logits[owners, ranks] = _SHARPNESS * scores
        rewards = torch.zeros_like(logits)
        rewards[owners, ranks] = logits.new_tensor([gain for each in found for _, gain in each])
        return 1 - (torch.softmax(logits, dim=1) * rewards).sum(dim=1)

    def _search(
        self, examples: Sequence[Example], device: torch.device
    ) -> list[list[tuple[list[int], float]]]:
        """Each example's best hypotheses, with their rewards."""
        texts = [example.text for example in examples if example.text]
        sources = [example.source for example in examples]
        tables = self._rules.tables([sentence for sentence, _ in texts], sources, _SEARCH)
        was_training = self._network.training
        with torch.autocast(device.type, enabled=False):
            engine = EagerEngine(self._network)
            result = engine.search(engine.encode(collate(sources), _SEARCH), tables, _SEARCH)
        self._network.train(was_training)

        found = []
        for row, (source, (sentence, target)) in enumerate(zip(sources, texts, strict=True)):
            vetter, hypotheses = Vetter(sentence), []
            candidates = finished(result, row, self._renderer.vocabulary.id_count)
            for ids, _ in islice(candidates, _HYPOTHESES):
                draft = self._renderer.render(ids, sentence, source.copy_ids)
                hypotheses.append(
                    (ids, 0.0 if vetter.fault(draft) else overlap(draft.words, target))
                )
            found.append(hypotheses)
        return found


def overlap(words: Sequence[str], target: Sequence[str]) -> float:
    """A mean of F1 scores: half for pairs of stems, and a quarter each for stems and for words.

    Exact words count because a headline's tense is not its source's.
    """
    exact = [
        [key for key in fold_all(each) if any(map(str.isalnum, key))] for each in (words, target)
    ]
    stems = [list(map(stem, keys)) for keys in exact]
    pairs = [list(pairwise(each)) for each in stems]
    return (_f1(*exact) + _f1(*stems) + 2 * _f1(*pairs)) / 4


def _f1(ours: Sequence[object], theirs: Sequence[object]) -> float:
    shared = (Counter(ours) & Counter(theirs)).total()
    return 2 * shared / (len(ours) + len(theirs)) if shared else 0.0
