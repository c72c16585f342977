"""The process's allocator, set for a loop that frees and takes the same large blocks."""

import ctypes
import gc
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # From malloc.h.


def keep_freed_memory() -> None:
    """glibc would hand each large tensor back to the system, and page it in again a step later."""
    gc.freeze()  # And each full collection would walk all of torch's and spaCy's objects.
    if platform.libc_ver()[0] == "glibc":
        for option in (_TRIM_THRESHOLD, _MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 1 << 29)
