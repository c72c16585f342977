"""From files to a corpus and an untrained network."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import cast

import torch
from spacy.pipeline import DependencyParser
from spacy.vocab import Vocab
from tqdm import tqdm

from sba_runtime.errors import OptionError
from sba_runtime.vocabulary import Vocabulary

from . import pipeline_files
from .checkpoint import Checkpoint
from .corpus import Corpus, make_examples, read_usable
from .lexicon import build_vocabulary
from .network import NetworkConfig, Sba
from .settings import SIZES, Settings
from .vectors import fill_embeddings


def load_corpus(
    main: Sequence[Path],
    related: Sequence[Path],
    dev: Sequence[Path],
    parser_files: pipeline_files.Files,
    settings: Settings,
    encoding: str,
    vocabulary: Vocabulary | None = None,
) -> tuple[Corpus, Vocabulary]:
    """Read every file first, so that a bad one is found at once; then look words up and parse."""
    parser = pipeline_files.open_parser(parser_files)
    dev_pairs = [pair for path in dev for pair in read_usable(path, parser, 0, encoding)]
    parts = [[pair for path in main for pair in read_usable(path, parser, 0, encoding)]]
    parts += [read_usable(path, parser, style, encoding) for style, path in enumerate(related, 1)]

    total = sum(map(len, parts))
    if vocabulary is None:
        pairs = tqdm(
            chain(*parts), "counting words", total, leave=False, unit=" pairs", disable=None
        )
        vocabulary = build_vocabulary(
            ((parser.split(pair.source), pair.target, pair.style) for pair in pairs),
            list(cast(DependencyParser, parser.nlp.get_pipe("parser")).labels),
            settings.input_words,
            settings.output_words,
        )
    print(
        f"parsing {total} training and {len(dev_pairs)} dev pairs; the model reads "
        f"{len(vocabulary.keys)} words and writes {vocabulary.output_size}",
        file=sys.stderr,
    )
    first, *others, held_out = (
        make_examples(part, parser, vocabulary, settings.minimize_risk)
        for part in (*parts, dev_pairs)
    )
    return Corpus(first, others, held_out), vocabulary


def untrained(
    corpus: Corpus,
    vocabulary: Vocabulary,
    parser_files: pipeline_files.Files,
    settings: Settings,
    vectors: Vocab | None,
) -> Checkpoint:
    """A new network that fits the corpus, its embeddings taken from `vectors` if given."""
    torch.manual_seed(settings.seed)
    network = Sba(
        NetworkConfig(
            input_words=len(vocabulary.keys),
            output_words=vocabulary.output_size,
            labels=len(vocabulary.labels),
            styles=1 + len(corpus.related),
            dropout=settings.dropout,
            **SIZES[settings.size],
        )
    )
    if vectors is not None:
        fill_embeddings(network.encoder.embedding.weight.data, vocabulary, vectors)
    return Checkpoint(network, vocabulary, parser_files, {})


def load_trained(path: Path, related: int) -> Checkpoint:
    """A checkpoint to start from or to learn from, which must know as many styles as the run."""
    checkpoint = Checkpoint.load(path)
    if related > (known := checkpoint.network.config.styles - 1):
        raise OptionError(f"{path} was trained with {known} --related files; give no more")
    return checkpoint


def with_dropout(checkpoint: Checkpoint, settings: Settings) -> Checkpoint:
    """The same weights, ready to train on under these settings."""
    torch.manual_seed(settings.seed)
    network = Sba(replace(checkpoint.network.config, dropout=settings.dropout))
    network.load_state_dict(checkpoint.network.state_dict())
    return replace(checkpoint, network=network)
