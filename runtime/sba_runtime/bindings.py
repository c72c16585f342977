"""ONNX Runtime's IOBinding, set up once for tensors that keep their shapes and their places."""

from .devices import NOT_CAPTURED, place_of
from .features import Arrays
from .ort import InferenceSession, IOBinding, OrtValue, RunOptions
from .search import HOST_INPUTS

Values = dict[str, OrtValue]


def upload(arrays: Arrays, device: str) -> Values:
    """On the CPU, the values borrow the arrays."""
    place = place_of(device)
    return {
        name: OrtValue.ortvalue_from_numpy(array, *(("cpu",) if name in HOST_INPUTS else place))
        for name, array in arrays.items()
    }


def allocate(like: OrtValue, device: str) -> OrtValue:
    """A buffer of the same shape and type."""
    shape, kind = like.shape(), like.element_type()
    return OrtValue.ortvalue_from_shape_and_type(shape, kind, *place_of(device))


class Bound:
    """A graph with its inputs and outputs on one device.

    Without `outputs`, the first run allocates them, and later runs fill the same buffers. With a
    `graph_id`, CUDA captures the first run and replays it from then on.
    """

    def __init__(
        self,
        session: InferenceSession,
        device: str,
        inputs: Values,
        outputs: Values | None = None,
        graph_id: int | None = None,
    ) -> None:
        self._session = session
        self._values = inputs, outputs  # On the CPU they borrow arrays, which must stay alive.
        self._binding: IOBinding = session.io_binding()
        self._fed: list[str] | None = None
        self._waiting = self._not_waiting = None
        for name, value in inputs.items():
            self._binding.bind_ortvalue_input(name, value)
        if outputs is None:
            for output in session.get_outputs():
                self._binding.bind_output(output.name, *place_of(device))
        else:
            for name, value in outputs.items():
                self._binding.bind_ortvalue_output(name, value)
        if graph_id is not None:
            self._waiting = _run_options(graph_id, wait=True)
            self._not_waiting = _run_options(graph_id, wait=graph_id == NOT_CAPTURED)

    def feed(self, arrays: Arrays) -> None:
        """Set the inputs that are new for each run: those of the arrays that the graph reads."""
        if self._fed is None:
            self._fed = [each.name for each in self._session.get_inputs() if each.name in arrays]
        for name in self._fed:
            self._binding.bind_cpu_input(name, arrays[name])
        self.await_inputs()

    def await_inputs(self) -> None:
        """Copies to a GPU go by another stream than its work."""
        self._binding.synchronize_inputs()

    def run(self, wait: bool = True) -> None:
        """Run the graph once. Its outputs may be read only after a run that waited."""
        options = self._waiting if wait else self._not_waiting
        self._session.run_with_iobinding(self._binding, options)

    def outputs(self) -> Values:
        """The buffers that the first run allocated."""
        names = (output.name for output in self._session.get_outputs())
        return dict(zip(names, self._binding.get_outputs(), strict=True))


def _run_options(graph_id: int, *, wait: bool) -> RunOptions:
    options = RunOptions()
    options.add_run_config_entry("gpu_graph_id", str(graph_id))
    options.add_run_config_entry("disable_synchronize_execution_providers", "0" if wait else "1")
    return options
