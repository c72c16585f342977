"""Minimum-risk training: move probability to those of the model's own headlines that score best.

The hypotheses come from the runtime's search, and one that its checks reject scores nothing.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise

import torch
from torch import Tensor

from sba_runtime.language import ENGLISH, Language
from sba_runtime.options import Options
from sba_runtime.rendering import Renderer
from sba_runtime.rules import Rules
from sba_runtime.search import search_batch
from sba_runtime.spelling import fold_all
from sba_runtime.vetting import Vetter
from sba_runtime.vetting.english import stem
from sba_runtime.vocabulary import END, Vocabulary

from . import pipeline_files
from .checkpoint import Checkpoint
from .eager import EagerEngine
from .examples import Example, to_tensors
from .network import Sba
from .network.sba import NO_TARGET

_HYPOTHESES = 16
_SEARCH = Options(beam_size=8, length_penalty=1.2)
_SHARPNESS = 10.0  # Turns the search's scores into a distribution over a sentence's hypotheses.


class Risk:
    """Each example's loss: one less its hypotheses' expected overlap with its target."""

    def __init__(self, network: Sba, vocabulary: Vocabulary, language: Language = ENGLISH) -> None:
        self._network = network
        self._rules = Rules(vocabulary, language)
        self._renderer = Renderer(vocabulary, language)

    @classmethod
    def of(cls, model: Checkpoint) -> "Risk":
        """In the language of the model's parser."""
        language = pipeline_files.open_parser(model.parser_files).language
        return cls(model.network, model.vocabulary, language)

    def for_network(self, network: Sba) -> "Risk":
        """The same loss under other weights."""
        return Risk(network, self._renderer.vocabulary, self._renderer.language)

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
        scores = -totals / real.sum(dim=1) ** _SEARCH.penalty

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
        sentences = [text.sentence for text in texts]
        was_training = self._network.training
        with torch.autocast(device.type, enabled=False):
            engine = EagerEngine(self._network)
            searched = search_batch(engine, self._rules, sentences, sources, _SEARCH)
        self._network.train(was_training)

        found, language = [], self._renderer.language
        for source, (sentence, target, _), candidates in zip(sources, texts, searched, strict=True):
            vetter, hypotheses = Vetter(sentence, language), []
            for ids, _ in islice(candidates, _HYPOTHESES):
                draft = self._renderer.render(ids, sentence, source.copy_ids)
                reward = 0.0 if vetter.fault(draft) else overlap(draft.words, target, language)
                hypotheses.append((ids, reward))
            found.append(hypotheses)
        return found


def overlap(words: Sequence[str], target: Sequence[str], language: Language = ENGLISH) -> float:
    """A mean of F1 scores: half for pairs of stems, and a quarter each for stems and for words.

    Exact words count because a headline's tense is not its source's.
    """
    exact = [
        [key for key in fold_all(each) if any(map(str.isalnum, key))] for each in (words, target)
    ]
    stems = [list(map(stem, keys)) for keys in exact] if language.is_english else exact
    pairs = [list(pairwise(each)) for each in stems]
    return (_f1(*exact) + _f1(*stems) + 2 * _f1(*pairs)) / 4


def _f1(ours: Sequence[object], theirs: Sequence[object]) -> float:
    shared = (Counter(ours) & Counter(theirs)).total()
    return 2 * shared / (len(ours) + len(theirs)) if shared else 0.0
