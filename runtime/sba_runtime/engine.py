"""The three graphs, driven through IOBinding so that their tensors stay on the device."""

from pathlib import Path

from onnxruntime import InferenceSession, IOBinding, OrtValue

from .bundle import GRAPHS
from .devices import CUDA_REMEDY, open_session
from .errors import DeviceError, first_line
from .features import ENCODER_INPUTS, STRUCTURE_INPUTS, Array, Arrays
from .search import HOST_INPUTS, STATE, beam_rows

Values = dict[str, OrtValue]


class OnnxEngine:
    """One loop for every device; only the sessions' provider and the buffers' home differ."""

    def __init__(self, folder: Path, device: str, threads: int) -> None:
        self.device = device
        self.encoder, self.structure, self.step = (
            open_session(folder / graph, device, threads) for graph in GRAPHS
        )

    def encode(self, batch: Arrays, beam_size: int) -> Values:
        """Run both encoders; return the memory and each beam's first state."""
        inputs = {name: batch[name] for name in ENCODER_INPUTS}
        inputs["beam_rows"] = beam_rows(len(batch["lengths"]), beam_size)
        memory = self._run(self.encoder, inputs, {})
        inputs = {name: batch[name] for name in STRUCTURE_INPUTS}
        memory |= self._run(self.structure, inputs, {"embedded": memory.pop("embedded")})
        memory["padding_bias"] = self._upload(batch["padding_bias"])
        return memory

    def search(self, memory: Values, start: Arrays, steps: int) -> Arrays:
        """Step until no live hypothesis leads; return `best_history` and `best_scores`."""
        constants = memory | {
            name: OrtValue.ortvalue_from_numpy(array)
            if name in HOST_INPUTS
            else self._upload(array)
            for name, array in start.items()
        }
        # Two sets of state buffers: each step reads one and writes the other.
        state = {name: constants.pop(name) for name in STATE}
        spare = {name: self._allocate_like(value) for name, value in state.items()}
        turns = [
            (self._bind_step(constants, source, target), target)
            for source, target in ((state, spare), (spare, state))
        ]
        for step in range(steps):
            binding, state = turns[step % 2]
            self._launch(self.step, binding)
            if state["scores"].numpy().max() == -float("inf"):
                break
        return {name: state[name].numpy().copy() for name in ("best_history", "best_scores")}

    def _run(self, session: InferenceSession, arrays: Arrays, values: Values) -> Values:
        binding = session.io_binding()
        for name, array in arrays.items():
            binding.bind_cpu_input(name, array)
        for name, value in values.items():
            binding.bind_ortvalue_input(name, value)
        names = [output.name for output in session.get_outputs()]
        for name in names:
            binding.bind_output(name, self.device)
        binding.synchronize_inputs()
        self._launch(session, binding)
        return dict(zip(names, binding.get_outputs(), strict=True))

    def _launch(self, session: InferenceSession, binding: IOBinding) -> None:
        try:
            session.run_with_iobinding(binding)
        except Exception as error:  # ONNX Runtime's errors share no base of their own.
            if self.device == "cpu":
                raise
            raise DeviceError(f"CUDA failed ({first_line(error)}); {CUDA_REMEDY}") from None

    def _bind_step(self, constants: Values, source: Values, target: Values) -> IOBinding:
        binding = self.step.io_binding()
        for name, value in (constants | source).items():
            binding.bind_ortvalue_input(name, value)
        for name, value in target.items():
            binding.bind_ortvalue_output(f"next_{name}", value)
        return binding

    def _upload(self, array: Array) -> OrtValue:
        return OrtValue.ortvalue_from_numpy(array, self.device)

    def _allocate_like(self, value: OrtValue) -> OrtValue:
        return OrtValue.ortvalue_from_shape_and_type(
            value.shape(), value.element_type(), self.device
        )
