"""Teach a network what a larger one predicts. The two may have different vocabularies."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from sba_runtime.sentence import MAX_WORDS
from sba_runtime.vocabulary import UNKNOWN, Vocabulary

from .checkpoint import Checkpoint
from .network import Sba
from .network.sba import NO_TARGET

_TEACHERS_SHARE = 0.75  # The true word has the rest.
_TINY = 1e-20


class Teacher:
    """Gives a distribution over a student's ids for each target word of the student's batch."""

    def __init__(self, teacher: Checkpoint, student: Vocabulary, device: torch.device) -> None:
        own = teacher.vocabulary
        self._network = teacher.network.to(device).eval()
        self._size = own.output_size
        self._student_ids = student.id_count
        self._words = torch.tensor(own.word_ids(student.keys), device=device)
        self._labels = torch.tensor([0, *own.label_ids(student.labels)], device=device)
        outputs = torch.tensor(student.word_ids(own.keys[: self._size]), device=device)
        self._outputs = torch.where(outputs < student.output_size, outputs, UNKNOWN)

    @torch.no_grad()
    def __call__(self, batch: Mapping[str, Tensor]) -> Tensor:
        """[real target words, the student's ids], mixed with the true words."""
        own = self._translate(batch)
        probabilities = distribution(self._network, own)
        # A source word goes under the student's id for it; a word that it lacks is unknown.
        as_student = functional.pad(self._outputs, (0, MAX_WORDS), value=UNKNOWN)
        as_student = as_student.repeat(len(own["source_ids"]), 1)
        as_student.scatter_(1, own["source_ids"], batch["source_ids"])
        real = batch["target_ids"] != NO_TARGET
        taught = probabilities.new_zeros(len(probabilities), self._student_ids)
        taught.scatter_add_(1, as_student[real.nonzero()[:, 0]], probabilities)
        true = functional.one_hot(batch["target_ids"][real], self._student_ids)
        return _TEACHERS_SHARE * taught + (1 - _TEACHERS_SHARE) * true

    def _translate(self, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """The batch in the teacher's ids."""
        sources, targets = batch["source_ids"], batch["target_ids"]
        words = self._words[batch["word_ids"]]
        first_places = (sources[:, :, None] == sources[:, None]).byte().argmax(-1)
        copies = torch.where(
            (words > UNKNOWN) & (words < self._size), words, self._size + first_places
        )
        copies = torch.where(sources == UNKNOWN, UNKNOWN, copies)
        found, places = (targets[:, :, None] == sources[:, None]).max(-1)
        written = self._words[targets.clamp(0, len(self._words) - 1)]
        written = torch.where(written < self._size, written, UNKNOWN)
        written = torch.where(found, copies.gather(1, places), written)
        return {
            **batch,
            "word_ids": words,
            "source_ids": copies,
            "label_ids": self._labels[batch["label_ids"]],
            "target_ids": torch.where(targets == NO_TARGET, NO_TARGET, written),
        }


def distribution(network: Sba, batch: Mapping[str, Tensor]) -> Tensor:
    """P(w) for every id, at each real target word, row after row."""
    folded = network.decoder.fold()
    prediction = network.predict(batch, folded)
    real = batch["target_ids"] != NO_TARGET
    logits = network.decoder.logits(prediction.features[real], folded).float()
    gate = prediction.gate[real].float()
    generated = functional.pad(torch.softmax(logits, dim=-1) * gate.sigmoid(), (0, MAX_WORDS))
    copied = prediction.fused[real] * (-gate).sigmoid()
    return generated.scatter_add(1, batch["source_ids"][real.nonzero()[:, 0]], copied)


def cross_entropy(network: Sba, batch: Mapping[str, Tensor], taught: Tensor) -> Tensor:
    """The loss at each real target word."""
    return -(taught * torch.log(distribution(network, batch) + _TINY)).sum(dim=-1)
