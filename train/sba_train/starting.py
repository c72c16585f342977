"""The network that a run starts from: a new one, or a trained one with the corpus's new words."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from spacy.vocab import Vocab
from tqdm import tqdm

from sba_runtime.bundle import BUILT_IN, Bundle
from sba_runtime.errors import OptionError
from sba_runtime.parsing import Parser
from sba_runtime.vocabulary import UNKNOWN, Vocabulary

from . import pipeline_files
from .checkpoint import Checkpoint
from .corpus import Corpus
from .lexicon import WordCounts, build_vocabulary, extend_vocabulary
from .names import free_words
from .network import NetworkConfig, Sba
from .reporting import say
from .settings import SIZES, Settings
from .vectors import fill_embeddings

BUILT_IN_NAME = "built-in"
_TUNING_RATE = 0.001
_NEW_INPUTS, _NEW_OUTPUTS = 8_000, 256
_NEW_WORDS_NOISE = 0.05
_NEW_OUTPUTS_HANDICAP = 2.0


def untrained(
    corpus: Corpus,
    parser_files: pipeline_files.Files,
    settings: Settings,
    vectors: Vocab | None = None,
    pipeline: str | None = None,
) -> Checkpoint:
    """A new network that fits the corpus, its embeddings taken from `vectors` if given."""
    parser = pipeline_files.open_parser(parser_files)
    counts = _count(corpus, parser, pipeline)
    sizes = settings.input_words, settings.output_words
    vocabulary = build_vocabulary(counts, parser.labels, *sizes, commonest=not settings.additions)
    torch.manual_seed(settings.seed)
    network = Sba(
        NetworkConfig(
            input_words=len(vocabulary.keys),
            output_words=vocabulary.output_size,
            labels=len(vocabulary.labels),
            styles=1 + len(corpus.related),
            dropout=settings.dropout,
            variant=settings.variant,
            additions=settings.additions,
            **SIZES[settings.size or "small"],
        )
    )
    if vectors is not None:
        fill_embeddings(network.encoder.embedding.weight.data, vocabulary, vectors)
    say(f"the model reads {len(vocabulary.keys)} words and writes {vocabulary.output_size}")
    return Checkpoint(network, vocabulary, parser_files, {})


def _count(corpus: Corpus, parser: Parser, pipeline: str | None) -> WordCounts:
    places = np.concatenate([corpus.main, *corpus.related])
    pairs = tqdm(
        corpus.pairs(places), "counting words", len(places), False, unit=" pairs", disable=None
    )
    allowed: Callable[[str], bool] = bool
    if not parser.language.has_case:
        allowed = free_words(corpus, pipeline)
    return WordCounts(((pair.sentence.words, pair.target, pair.style) for pair in pairs), allowed)


def load_trained(name: str, related: int) -> Checkpoint:
    """A checkpoint, a bundle or the built-in model, which must know as many styles as the run."""
    path = BUILT_IN if name == BUILT_IN_NAME else Path(name)
    model = Checkpoint.of_bundle(Bundle.open(path)) if path.is_dir() else Checkpoint.load(path)
    if related > (known := model.network.config.styles - 1):
        raise OptionError(f"{name} was trained with {known} --related files; give no more")
    return model


def tuning_settings(trained: Checkpoint, chosen: Mapping[str, Any]) -> Settings:
    """The settings for going on from a trained model, which settles its own network."""
    config = trained.network.config
    settled = {"variant": config.variant, "preset": "default" if config.additions else "paper"}
    for name, value in settled.items():
        if chosen.get(name, value) != value:
            raise OptionError(f"--init settles the {name}, which is {value}")
    if "size" in chosen:
        raise OptionError("--init settles the size")
    grows = not chosen.get("minimize_risk")  # A search would not find an untrained word.
    sizes = {
        "input_words": config.input_words + grows * _NEW_INPUTS,
        "output_words": config.output_words + grows * _NEW_OUTPUTS,
    }
    for name in sizes.keys() & chosen.keys():
        if chosen[name] < (held := getattr(config, name)):
            raise OptionError(
                f"--init has {held} {name.replace('_', ' ')}, and none can be dropped"
            )
    usual = {"learning_rate": _TUNING_RATE} if config.additions else {}
    return Settings.of(usual | sizes | {"size": None} | settled | dict(chosen))


def widened(trained: Checkpoint, corpus: Corpus, settings: Settings) -> Checkpoint:
    """The trained model, with rows for the corpus's new words."""
    counts = _count(corpus, pipeline_files.open_parser(trained.parser_files), None)
    old = trained.vocabulary
    new = extend_vocabulary(old, counts, settings.input_words, settings.output_words)
    say(
        f"added {len(new.keys) - len(old.keys)} words to read and "
        f"{new.output_size - old.output_size} to write"
    )
    torch.manual_seed(settings.seed)
    network = with_words(trained.network, old, new, settings.dropout)
    return replace(trained, network=network, vocabulary=new)


def with_words(network: Sba, old: Vocabulary, new: Vocabulary, dropout: float) -> Sba:
    """A new word starts as the unknown word that it was, and as an unlikely one to write."""
    config = replace(network.config, input_words=len(new.keys), output_words=new.output_size)
    wider = Sba(replace(config, dropout=dropout))
    weights = network.state_dict()
    known = {key: row for row, key in enumerate(old.keys)}
    table = weights["encoder.embedding.weight"][[known.get(key, UNKNOWN) for key in new.keys]]
    fresh = torch.tensor([key not in known for key in new.keys])
    table[fresh] += _NEW_WORDS_NOISE * torch.randn_like(table[fresh])
    weights["encoder.embedding.weight"] = weights["decoder.embedding.weight"] = table
    added = new.output_size - old.output_size
    bias = weights["decoder.output_bias"]
    lowest = bias.min() - _NEW_OUTPUTS_HANDICAP
    weights["decoder.output_bias"] = torch.cat([bias, lowest.expand(added)])
    if (output := weights.get("decoder.output.weight")) is not None:
        weights["decoder.output.weight"] = torch.cat([output, output.mean(0).expand(added, -1)])
    wider.load_state_dict(weights)
    return wider
