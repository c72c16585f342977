"""Start the embeddings from a spaCy pipeline's word vectors."""

import numpy as np
import spacy
import torch
from spacy.vocab import Vocab
from torch import Tensor

from sba_runtime.errors import ModelError, first_line
from sba_runtime.vocabulary import Vocabulary

from .network.sba import EMBEDDING_SCALE


def load_vectors(pipeline: str) -> Vocab:
    """The vectors of a pipeline, by name or folder."""
    try:
        known = spacy.load(pipeline).vocab
    except Exception as error:  # spaCy raises many kinds for a damaged folder.
        raise ModelError(f"cannot load vectors from {pipeline}: {first_line(error)}") from None
    if not known.vectors_length:
        raise ModelError(f"the spaCy pipeline {pipeline} has no word vectors")
    return known


def fill_embeddings(table: Tensor, vocabulary: Vocabulary, known: Vocab) -> None:
    """Overwrite the rows of the words that have vectors with their principal components."""
    found = {}
    for row, key in enumerate(vocabulary.keys):
        word = key.replace("0", "1")
        spellings = filter(known.has_vector, dict.fromkeys((word, word.title(), word.upper())))
        # A key stands for several casings. Capitals count only where one of the others is missing.
        if rows := [np.asarray(known.get_vector(spelling)) for spelling in spellings][:2]:
            found[row] = np.mean(rows, axis=0)
    if len(found) < 2:
        raise ModelError("--vectors has no vectors for the words of this corpus")
    vectors = torch.nn.functional.normalize(torch.from_numpy(np.stack([*found.values()])), dim=1)
    vectors -= vectors.mean(dim=0)
    _, strengths, directions = torch.linalg.svd(vectors, full_matrices=False)
    width = min(table.shape[1], len(strengths))
    reduced = vectors @ directions[:width].T / strengths[:width].sqrt().clamp(min=1e-6)
    table[list(found), :width] = reduced * EMBEDDING_SCALE / reduced.std()
