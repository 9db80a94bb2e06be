"""Tells glibc when to keep freed memory and when to hand it back. Elsewhere this does nothing."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """Each layer frees tensors of some megabytes, and the next would fault their pages in again.

    That is a tenth of the time on a CPU. The setting holds for the whole process.
    """
    if _glibc:
        _glibc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        _glibc.mallopt(M_TRIM_THRESHOLD, 256 << 20)
        _glibc.mallopt(M_TOP_PAD, 64 << 20)  # a thread's arena ignores the threshold, but not this


def release_freed_memory() -> None:
    """For between batches, so that the holes in the heap do not add up over hours."""
    if _glibc:
        _glibc.malloc_trim(0)
