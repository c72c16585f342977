"""Open ONNX Runtime sessions on the device that was asked for, and on no other."""

import ctypes
import sys
from importlib import metadata
from pathlib import Path

import onnxruntime

from .bundle import ENCODER, STEP
from .errors import DeviceError, ModelError, first_line
from .features import Arrays

_CUDA = "CUDAExecutionProvider"
_CPU = "CPUExecutionProvider"
CUDA_REMEDY = (
    'in the project\'s folder, pip install ".[cuda]" adds the CUDA and cuDNN libraries; '
    "or choose the device cpu"
)


def gpu_count() -> int:
    """Ask NVIDIA's driver. ONNX Runtime's GPU wheel lists CUDA on machines without any."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    count = ctypes.c_int(0)
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return 0 if failed else count.value


def prepare_cuda() -> None:
    """Load the CUDA libraries, or say what is missing."""
    if not gpu_count():
        raise DeviceError(
            "CUDA is not available: no NVIDIA GPU was found; install NVIDIA's driver and check "
            "that nvidia-smi lists a GPU, or choose the device cpu"
        )
    if _CUDA not in onnxruntime.get_available_providers():
        wheels = " ".join(metadata.packages_distributions().get("onnxruntime", ["onnxruntime"]))
        raise DeviceError(
            f"this ONNX Runtime has no CUDA provider; run pip uninstall {wheels}, "
            "then pip install onnxruntime-gpu"
        )
    onnxruntime.preload_dlls()


def open_session(graph: Path, device: str) -> onnxruntime.InferenceSession:
    """A session in which every node runs on `device`."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1  # No operation here is large enough to be worth sharing.
    # A pattern is kept for each shape ever seen, which pays only where shapes recur.
    options.enable_mem_pattern = graph.name in (ENCODER, STEP)
    providers: list[str | tuple[str, dict[str, str]]] = [_CPU]
    if device == "cuda":
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        providers = [(_CUDA, {"use_tf32": "0"})]  # TF32 would change close calls in the beam.
    try:
        session = onnxruntime.InferenceSession(graph, options, providers, enable_fallback=0)
    except Exception as error:  # ONNX Runtime's errors share no base of their own.
        if device == "cuda":
            raise DeviceError(f"CUDA did not start ({first_line(error)}); {CUDA_REMEDY}") from None
        raise ModelError(f"cannot load {graph}: {first_line(error)}") from None
    if device == "cuda" and session.get_providers()[0] != _CUDA:
        raise DeviceError(f"ONNX Runtime could not load its CUDA provider; {CUDA_REMEDY}")
    return session


def run_named(session: onnxruntime.InferenceSession, arrays: Arrays) -> Arrays:
    """Run a graph the plain way, on those of the arrays that it reads."""
    names = [output.name for output in session.get_outputs()]
    inputs = {needed.name: arrays[needed.name] for needed in session.get_inputs()}
    return dict(zip(names, session.run(names, inputs), strict=True))
