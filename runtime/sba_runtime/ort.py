"""The one place that imports ONNX Runtime."""

from .errors import DeviceError, first_line
from .host import leaving_no_trace

__all__ = ["REINSTALL", "IOBinding", "InferenceSession", "OrtValue", "RunOptions", "onnxruntime"]

REINSTALL = (
    "run pip uninstall -y onnxruntime onnxruntime-gpu, which overwrite each other, and then "
    'in the project\'s folder pip install ".[cuda]", or pip install . for the CPU alone'
)

try:
    with leaving_no_trace("onnxruntime"):
        import onnxruntime
        from onnxruntime import InferenceSession, IOBinding, OrtValue, RunOptions
except ImportError as error:
    raise DeviceError(f"ONNX Runtime is broken ({first_line(error)}); {REINSTALL}") from None
