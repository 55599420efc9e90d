"""When freed memory goes back to the system: not between a model's layers, but between steps."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def reuse_freed_memory() -> None:
    """By default glibc hands a layer's tensors back to the kernel, and the next layer pays to have them zeroed."""
    if _glibc:
        _glibc.mallopt(M_MMAP_THRESHOLD, 32 * 1024**2)
        _glibc.mallopt(M_TRIM_THRESHOLD, 128 * 1024**2)


def release_freed_memory() -> None:
    """glibc keeps the holes in its heap, although the next model's tensors may not fit them."""
    if _glibc:
        _glibc.malloc_trim(0)
