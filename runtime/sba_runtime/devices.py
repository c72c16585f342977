"""Open ONNX Runtime sessions on the device that was asked for, and on no other."""

import ctypes
import os
import sys
from pathlib import Path

import numpy as np

from .bundle import WEIGHTS
from .errors import DeviceError, ModelError, first_line
from .features import Arrays
from .ort import REINSTALL, InferenceSession, onnxruntime

_CUDA = "CUDAExecutionProvider"
_CPU = "CPUExecutionProvider"
CUDA_REMEDY = (
    'in the project\'s folder, pip install ".[cuda]" adds the CUDA and cuDNN libraries; '
    "or choose the device cpu"
)


NOT_CAPTURED = -1
"""The `gpu_graph_id` of a run that is no CUDA graph."""
_LEAST_FOR_CUDA = (1, 32)  # Older ones can replay `Concat` and `Split` from memory they freed.

_cuda_process: int | None = None
"""The process that started CUDA. Its forks inherit this."""


def place_of(device: str) -> tuple[str, int]:
    """A device's kind and the number of its card."""
    kind, _, card = device.partition(":")
    return kind, int(card or 0)


def cuda_driver() -> ctypes.CDLL:
    """NVIDIA's driver library, or an `OSError`."""
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


def check_not_forked() -> None:
    """CUDA works neither anew nor as it was in a fork of the process that started it."""
    if _cuda_process not in (None, os.getpid()):
        raise DeviceError(
            "CUDA cannot be used after a fork: make the Summarizer in each worker (with gunicorn, "
            "drop --preload), start workers with spawn, or choose the device cpu"
        )


def gpu_count() -> int:
    """Ask NVIDIA's driver. ONNX Runtime's GPU wheel lists CUDA on machines without any."""
    global _cuda_process
    check_not_forked()
    try:
        driver = cuda_driver()
    except OSError:
        return 0
    count = ctypes.c_int(0)
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    if failed:
        return 0
    _cuda_process = os.getpid()
    return count.value


def prepare_cuda(device: str) -> None:
    """Load the CUDA libraries, or say what is missing."""
    if not (count := gpu_count()):
        raise DeviceError(
            "CUDA is not available: no NVIDIA GPU was found; install NVIDIA's driver and check "
            "that nvidia-smi lists a GPU, or choose the device cpu"
        )
    if place_of(device)[1] >= count:
        raise DeviceError(f"there is no {device}: the last card is cuda:{count - 1}")
    if _CUDA not in onnxruntime.get_available_providers():
        raise DeviceError(f"this ONNX Runtime has no CUDA provider; {REINSTALL}")
    if tuple(map(int, onnxruntime.__version__.split(".")[:2])) < _LEAST_FOR_CUDA:
        raise DeviceError(
            f"ONNX Runtime {onnxruntime.__version__} is too old for CUDA; {CUDA_REMEDY}"
        )
    onnxruntime.preload_dlls()


def open_session(graph: Path, device: str, *, captures: bool = False) -> InferenceSession:
    """A session in which every node runs on `device`. On CUDA, one that `captures` can replay."""
    kind, card = place_of(device)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1  # No operation here is large enough to be worth sharing.
    options.enable_mem_pattern = False  # One is kept for each shape ever seen, and gains 1%.
    # Left to itself, it would map the file, and a running model would change with that.
    if (path := graph.with_name(WEIGHTS)).exists():
        weights = np.fromfile(path, np.uint8)
        options.add_external_initializers_from_files_in_memory([WEIGHTS], [weights], [weights.size])
    providers: list[str | tuple[str, dict[str, str]]] = [_CPU]
    if kind == "cuda":
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        # TF32 would change close calls in the beam.
        settings = {"device_id": card, "use_tf32": 0, "enable_cuda_graph": int(captures)}
        providers = [(_CUDA, {name: str(value) for name, value in settings.items()})]
    try:
        session = InferenceSession(graph, options, providers, enable_fallback=0)
    except Exception as error:  # ONNX Runtime's errors share no base of their own.
        if kind == "cuda":
            raise DeviceError(f"CUDA did not start ({first_line(error)}); {CUDA_REMEDY}") from None
        raise ModelError(f"cannot load {graph}: {first_line(error)}") from None
    if kind == "cuda" and session.get_providers()[0] != _CUDA:
        raise DeviceError(f"ONNX Runtime could not load its CUDA provider; {CUDA_REMEDY}")
    return session


def run_named(session: InferenceSession, arrays: Arrays) -> Arrays:
    """Run a graph the plain way, on those of the arrays that it reads."""
    names = [output.name for output in session.get_outputs()]
    inputs = {needed.name: arrays[needed.name] for needed in session.get_inputs()}
    return dict(zip(names, session.run(names, inputs), strict=True))
