"""Trace the network's three parts into ONNX graphs with free batch size, length and beam."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any

import onnx
import torch
from onnxscript import optimizer
from torch import Tensor, nn
from torch.nn import functional

from sba_runtime.bundle import ATTENTION, ENCODER, STEP, STRUCTURE
from sba_runtime.features import GROUP_INPUTS, PASSED_ON
from sba_runtime.options import Options
from sba_runtime.search import STATE, beam_rows
from sba_runtime.vocabulary import Vocabulary
from sba_train.eager import EagerEngine, Tensors, as_tensors, step_arguments
from sba_train.network import Sba
from sba_train.network.decoder import Memory

from .samples import sample_inputs

OPSET = 18
_WORD_INPUTS = ("word_ids", "source_ids", "lengths", "budgets", "beam_rows")
_TREE_INPUTS = ("label_ids", "family_places", *chain(*GROUP_INPUTS))

# The free axes of each input; "-" is an axis whose size is fixed.
_FREE_AXES = {
    "batch": "lengths budgets word_chars may_end offsets",
    "batch length": (
        "word_ids source_ids embedded semantic_keys label_ids family_places states copy_inputs"
    ),
    "batch - length": "keys",
    "batch - - length": "padding_bias",
    "batch beam length": "copy_ids",
    "batch beam": "beam_rows one_less hidden previous probabilities quotas chars_left length",
    "batch beam steps": "choices endings",
    "lengths": "length_weights",
    **{f"{group} {group}_size": f"{group}_members" for group in ("small", "large")},
    "small": "small_sizes",
    "large": "large_sizes",
}
_AXES = {
    name: {index: axis for index, axis in enumerate(axes.split()) if axis != "-"}
    for axes, names in _FREE_AXES.items()
    for name in names.split()
}


class _Part(nn.Module):
    """A function of named tensors, as a module that the exporter can trace."""

    def __init__(self, owner: nn.Module, run: Callable[[Tensors], Sequence[Tensor]]) -> None:
        super().__init__()
        self.owner = owner
        self.run = run

    def forward(self, inputs: Tensors) -> tuple[Tensor, ...]:
        return tuple(self.run(inputs))


def export_graphs(network: Sba, vocabulary: Vocabulary) -> dict[str, onnx.ModelProto]:
    """The graphs by file name."""
    engine = EagerEngine(network)
    options = Options(beam_size=2)
    # Each free size must be above 1 in the sample, or the tracer would fix it.
    batch, start = sample_inputs(vocabulary, (61, 47, 53), options)
    sample = as_tensors(batch | {"beam_rows": beam_rows(3, options.beam_size)})
    memory = {name: value.clone() for name, value in engine.encode(batch, options).items()}

    def encoder(inputs: Tensors) -> Sequence[Tensor]:
        *rest, first_state = network.encoder(inputs)
        by_beam = partial(functional.embedding, inputs["beam_rows"])
        return *rest, by_beam(first_state), by_beam(inputs["source_ids"])

    def structure(inputs: Tensors) -> Sequence[Tensor]:
        return [network.keys(inputs["embedded"], inputs["semantic_keys"], inputs)]

    def step(inputs: Tensors) -> Sequence[Tensor]:
        return tuple(engine.step(*step_arguments(inputs)))

    def attention(inputs: Tensors) -> Sequence[Tensor]:
        source = Memory(*(inputs[name] for name in Memory._fields))
        hidden, prediction = engine.step.predict(source, inputs["previous"], inputs["hidden"])
        return hidden, prediction.attentions, prediction.fused, prediction.gate

    with torch.no_grad():
        encoding = network.encoder(sample)
    passed_on = {name: getattr(encoding, name) for name in PASSED_ON}
    words, tree = ({name: sample[name] for name in each} for each in (_WORD_INPUTS, _TREE_INPUTS))
    return {
        ENCODER: _trace(
            _Part(network.encoder, encoder),
            words | (tree if network.config.encodes_structure else {}),
            [
                "embedded",
                "states",
                "semantic_keys",
                "copy_inputs",
                "padding_bias",
                "hidden",
                "copy_ids",
            ],
        ),
        STRUCTURE: _trace(
            _Part(network.structure or nn.Module(), structure),
            passed_on | (tree if network.structure else {}),
            ["keys"],
        ),
        STEP: _trace(
            _Part(engine.step, step), memory | as_tensors(start), [f"next_{name}" for name in STATE]
        ),
        ATTENTION: _trace(
            _Part(engine.step, attention),
            memory | as_tensors({"previous": start["previous"]}),
            ["next_hidden", "attentions", "fused", "gate"],
        ),
    }


def _trace(part: _Part, inputs: Tensors, outputs: list[str]) -> onnx.ModelProto:
    with _quiet(), torch.no_grad():
        program = torch.onnx.export(
            part.eval(),
            kwargs={"inputs": inputs},
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes={"inputs": {name: _AXES.get(name) for name in inputs}},
            opset_version=OPSET,
            optimize=False,
            verbose=False,
        )
        assert program is not None
        # A folded transpose would be a second copy of a weight. ONNX Runtime folds it on loading.
        optimizer.optimize_ir(
            program.model, should_fold=lambda node: False if node.op_type == "Transpose" else None
        )
    model: onnx.ModelProto = program.model_proto
    # The exporter's notes hold stack traces, with paths of the machine that it ran on.
    graph = model.graph
    noted: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for item in noted:
        item.ClearField("metadata_props")
    graph.ClearField("value_info")
    declared = {f"next_{value.name}": value.type for value in graph.input}
    for output in graph.output:  # The tracer cannot know that `beam_size` is the beam's width.
        if output.name in declared:
            output.type.CopyFrom(declared[output.name])
    return model


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the exporter's remarks on its own internals; the parity check judges the result."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
