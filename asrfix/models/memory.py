"""Keeping freed memory for the next window."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # from malloc.h
_KEPT_BYTES = 2**30


def keep_freed_memory() -> None:
    """glibc gives each large block back at once, and faulting it in again takes a fifth of the encoder's time.

    This holds for the whole process, so only the commands do it.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        for setting, value in ((_MMAP_MAX, 0), (_TRIM_THRESHOLD, _KEPT_BYTES), (_ARENA_MAX, 1)):
            mallopt(setting, value)
