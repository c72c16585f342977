"""Choose a vocabulary from a corpus, and start its embeddings from pretrained vectors."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import spacy
import torch
from torch import Tensor

from sba_runtime.errors import ModelError, first_line
from sba_runtime.vocabulary import SPECIAL_WORDS, Vocabulary, fold, lookup_key

from .gigaword import RARE_WORD
from .network.sba import EMBEDDING_SCALE


def build_vocabulary(
    pairs: Iterable[tuple[list[str], list[str]]], labels: list[str], inputs: int, outputs: int
) -> Vocabulary:
    """Keep the most useful words of (source words, target words) pairs.

    Output words are first those that headlines use most where they cannot be copied. None
    holds a digit, so a figure can only come from the source.
    """
    seen: Counter[str] = Counter()
    written: Counter[str] = Counter()
    uncopied: Counter[str] = Counter()
    spellings: Counter[str] = Counter()
    for source, target in pairs:
        source_keys, target_keys = list(map(lookup_key, source)), list(map(lookup_key, target))
        seen.update(source_keys)
        seen.update(target_keys)
        written.update(target_keys)
        uncopied.update(set(target_keys).difference(source_keys))
        for words in (source, target):
            if _shows_usual_case(words):
                spellings.update(words[1:])

    usual: dict[str, str] = {}
    for word, _ in spellings.most_common():
        usual.setdefault(fold(word), word)
    del seen[RARE_WORD], written[RARE_WORD]
    candidates = [key for key in written if not any(map(str.isnumeric, key))]
    candidates.sort(key=lambda key: (-uncopied[key], -written[key]))
    output_keys = candidates[: outputs - len(SPECIAL_WORDS)]
    for key in output_keys:
        del seen[key]
    printed = [*SPECIAL_WORDS, *(usual.get(key, key) for key in output_keys)]
    # Words seen once stay unknown, which teaches the model to copy words it does not know.
    rest = [key for key, count in seen.most_common(max(inputs - len(printed), 0)) if count > 1]
    return Vocabulary(printed, rest, labels)


def _shows_usual_case(words: list[str]) -> bool:
    """False for text in lower case, in capitals or in Title Case."""
    lower = sum(word.islower() for word in words)
    capitalised = sum(word[0].isupper() for word in words)
    return 0 < capitalised <= lower


def pretrained_embeddings(pipeline: str, vocabulary: Vocabulary, initial: Tensor) -> Tensor:
    """`initial`, with the principal components of a spaCy pipeline's vectors where it has any."""
    try:
        known = spacy.load(pipeline, enable=[]).vocab
    except OSError as error:
        raise ModelError(f"cannot load vectors from {pipeline}: {first_line(error)}") from None
    found: dict[int, list[np.ndarray]] = defaultdict(list)
    for row, key in enumerate(vocabulary.keys):
        word = key.replace("0", "1")
        for spelling in dict.fromkeys((word, word.title(), word.upper())):
            if known.has_vector(spelling):
                found[row].append(np.asarray(known.get_vector(spelling)))
    if not found:
        raise ModelError(f"{pipeline} has no vectors for the words of this corpus")
    # The first spelling found is the commoner one, and capitals are the last resort.
    vectors = torch.from_numpy(np.stack([np.mean(rows[:2], axis=0) for rows in found.values()]))
    vectors = torch.nn.functional.normalize(vectors, dim=1)
    vectors -= vectors.mean(dim=0)
    _, strengths, directions = torch.linalg.svd(vectors, full_matrices=False)
    width = min(initial.shape[1], len(strengths))
    reduced = vectors @ directions[:width].T / strengths[:width].sqrt().clamp(min=1e-6)
    table = initial.clone()
    table[list(found), :width] = reduced * EMBEDDING_SCALE / reduced.std()
    return table
