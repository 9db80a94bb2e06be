"""Keeps glibc from handing memory back to the system between one layer and the next."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3


def keep_freed_memory() -> None:
    """Each layer frees tensors of some megabytes, and the next would fault their pages in again.

    That is a tenth of the time on a CPU. The setting holds for the whole process.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 << 20)
        mallopt(M_TRIM_THRESHOLD, 256 << 20)
        mallopt(M_TOP_PAD, 64 << 20)  # a thread's arena ignores the trim threshold, but not this
