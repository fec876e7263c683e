"""What Python has no call for on Windows. Import it only there."""

import ctypes
import msvcrt
import os
import sys
from ctypes import wintypes

assert sys.platform == "win32"

_GENERIC_READ = 0x80000000
_SHARE_READ_WRITE_DELETE = 7
_OPEN_EXISTING = 3
_VIRTUAL_TERMINAL_PROCESSING = 4
_THIS_PROCESS = _NO_HANDLE = wintypes.HANDLE(-1)

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = wintypes.HANDLE


class _MemoryCounters(ctypes.Structure):
    """`PROCESS_MEMORY_COUNTERS`"""

    _fields_ = (
        ("size", wintypes.DWORD),
        ("page_faults", wintypes.DWORD),
        ("others", ctypes.c_size_t * 7),
        ("peak_commit", ctypes.c_size_t),
    )


def open_shared(path: str, flags: int) -> int:
    """An `opener` for reading. Unlike Python's own, it lets others move or delete the file meanwhile."""
    access = wintypes.DWORD(_GENERIC_READ)
    handle = _kernel.CreateFileW(path, access, _SHARE_READ_WRITE_DELETE, None, _OPEN_EXISTING, 0, None)
    if handle == _NO_HANDLE.value:
        raise ctypes.WinError(ctypes.get_last_error())
    return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)


def enable_escapes(descriptor: int) -> bool:
    """Asks a console to obey escape sequences, which it would otherwise print. Returns whether it will."""
    console, mode = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor)), wintypes.DWORD()
    return bool(
        _kernel.GetConsoleMode(console, ctypes.byref(mode))
        and _kernel.SetConsoleMode(console, mode.value | _VIRTUAL_TERMINAL_PROCESSING)
    )


def peak_memory() -> int:
    """The most bytes that this process has held."""
    counters = _MemoryCounters(ctypes.sizeof(_MemoryCounters))
    _kernel.K32GetProcessMemoryInfo(_THIS_PROCESS, ctypes.byref(counters), counters.size)
    return int(counters.peak_commit)
