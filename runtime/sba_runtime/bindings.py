"""ONNX Runtime's IOBinding, set up once for tensors that keep their shapes and their places."""

from .devices import CUDA_REMEDY
from .errors import DeviceError, first_line
from .features import Arrays
from .ort import InferenceSession, IOBinding, OrtValue

Values = dict[str, OrtValue]


class Bound:
    """A graph with its inputs and outputs on one device.

    Without `outputs`, the first run allocates them, and later runs fill the same buffers.
    """

    def __init__(
        self, session: InferenceSession, device: str, inputs: Values, outputs: Values | None = None
    ) -> None:
        self._session = session
        self._device = device
        self._values = inputs, outputs  # On the CPU they borrow arrays, which must stay alive.
        self._binding: IOBinding = session.io_binding()
        self._fed: list[str] | None = None
        for name, value in inputs.items():
            self._binding.bind_ortvalue_input(name, value)
        if outputs is None:
            for output in session.get_outputs():
                self._binding.bind_output(output.name, device)
        else:
            for name, value in outputs.items():
                self._binding.bind_ortvalue_output(name, value)

    def feed(self, arrays: Arrays) -> None:
        """Set the inputs that are new for each run: those of the arrays that the graph reads."""
        if self._fed is None:
            self._fed = [each.name for each in self._session.get_inputs() if each.name in arrays]
        for name in self._fed:
            self._binding.bind_cpu_input(name, arrays[name])
        self._binding.synchronize_inputs()

    def run(self) -> None:
        """Run the graph once."""
        try:
            self._session.run_with_iobinding(self._binding)
        except Exception as error:  # ONNX Runtime's errors share no base of their own.
            if self._device == "cpu":
                raise
            raise DeviceError(f"CUDA failed ({first_line(error)}); {CUDA_REMEDY}") from None

    def outputs(self) -> Values:
        """The buffers that the first run allocated."""
        names = (output.name for output in self._session.get_outputs())
        return dict(zip(names, self._binding.get_outputs(), strict=True))
