"""The two peers that run on CTranslate2, in int8."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from ctranslate2.specs import TransformerSpec

from sba_runtime.errors import ModelError, first_line

from .texts import Text
from .timing import Stopwatch, System

_SORTED_BATCH = 16  # It then sorts and splits a larger batch, as we do, and is faster for it.

_FLAN = "google/flan-t5-small"
_PROMPT = "Write a headline: "
_MAX_PIECES = 48
_TOKENIZER = "tokenizer.json"

_LAYERS = (6, 2)
_HEADS = 4
_WIDTH = 256
_FEED_FORWARD = 1024
_WORDS = ["<unk>", "<s>", "</s>", *map(str, range(3, 5000))]
_STEPS = 10


def convert_flan(folder: Path, name: str = _FLAN) -> None:
    """Fetch the model from Hugging Face, or from that library's cache, and convert it."""
    from transformers.utils import logging

    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        converter = ctranslate2.converters.TransformersConverter(name, copy_files=[_TOKENIZER])
        converter.convert(str(folder), quantization="int8")
    except Exception as error:  # The hub's client raises many kinds when it cannot connect.
        raise ModelError(f"cannot fetch {name}: {first_line(error)}") from None


class Flan:
    """A converted model."""

    def __init__(self, folder: Path, threads: int) -> None:
        from tokenizers import Tokenizer

        self._tokenizer: Any = Tokenizer.from_file(str(folder / _TOKENIZER))
        self._translator = _translator(folder, threads)

    def answer(self, prompts: Sequence[str], beam_size: int) -> list[str]:
        """Text in to text out."""
        tokenizer = self._tokenizer
        results = self._translator.translate_batch(
            [tokenizer.encode(prompt).tokens for prompt in prompts],
            beam_size=beam_size,
            max_batch_size=_SORTED_BATCH,
            max_decoding_length=_MAX_PIECES,
        )
        best = [result.hypotheses[0] for result in results]
        return [tokenizer.decode(list(map(tokenizer.token_to_id, pieces))) for pieces in best]


def open_flan(folder: Path, beam_size: int, threads: int) -> System:
    """The model, asked for headlines."""
    flan = Flan(folder, threads)
    return lambda texts, _: flan.answer([_PROMPT + text.source for text in texts], beam_size)


def build_transformer(folder: Path) -> None:
    """A Transformer of about the built-in model's size, with random weights."""
    draw = np.random.default_rng(0)

    def random(*shape: int) -> Any:
        return 0.05 * draw.standard_normal(shape, np.float32)

    def fill(block: Any, *layers: tuple[Any, int, int]) -> None:
        block.layer_norm.gamma, block.layer_norm.beta = 1 + random(_WIDTH), random(_WIDTH)
        for linear, outputs, inputs in layers:
            linear.weight, linear.bias = random(outputs, inputs), random(outputs)

    def fill_attention(block: Any, *fused: int) -> None:
        linears = zip(block.linear, fused, strict=True)
        fill(block, *((linear, count * _WIDTH, _WIDTH) for linear, count in linears))

    spec = TransformerSpec.from_config(_LAYERS, _HEADS)
    encoder, decoder = spec.encoder, spec.decoder
    for embeddings in (*encoder.embeddings, decoder.embeddings):
        embeddings.weight = random(len(_WORDS), _WIDTH)
    fill(encoder)
    fill(decoder, (decoder.projection, len(_WORDS), _WIDTH))
    for layer in (*encoder.layer, *decoder.layer):
        fill_attention(layer.self_attention, 3, 1)
        ffn = layer.ffn
        fill(ffn, (ffn.linear_0, _FEED_FORWARD, _WIDTH), (ffn.linear_1, _WIDTH, _FEED_FORWARD))
    for layer in decoder.layer:
        fill_attention(layer.attention, 1, 2, 1)
    spec.register_source_vocabulary(_WORDS)
    spec.register_target_vocabulary(_WORDS)
    spec.validate()
    spec.optimize(quantization="int8")
    folder.mkdir()
    spec.save(str(folder))


def open_transformer(folder: Path, beam_size: int, threads: int) -> System:
    """Tokens in to tokens out: it pays for no tokenizer, and always takes ten steps."""
    translator = _translator(folder, threads)

    def run(texts: Sequence[Text], watch: Stopwatch) -> list[str]:
        results = translator.translate_batch(
            [_WORDS[3 : 3 + text.length] for text in texts],
            beam_size=beam_size,
            max_batch_size=_SORTED_BATCH,
            min_decoding_length=_STEPS,
            max_decoding_length=_STEPS,
        )
        watch.steps.append(len(results[0].hypotheses[0]))
        return []

    return run


def _translator(folder: Path, threads: int) -> Any:
    return ctranslate2.Translator(str(folder), compute_type="int8", intra_threads=threads)
