"""The host's own environment, for a server that was given only a part of it."""

import os
import sys
from pathlib import Path


def adopt() -> bool:
    """Add the variables with which the host, our parent, was started. False if they are hidden."""
    try:
        entries = _of(os.getppid())
    except OSError:
        return False
    for name, _, value in (entry.partition(b"=") for entry in entries):
        if name:
            os.environb.setdefault(name, value)
    return True


def _of(pid: int) -> list[bytes]:
    if sys.platform != "darwin":
        return Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")
    import ctypes

    kern_procargs2 = (ctypes.c_int * 3)(1, 49, pid)
    size = ctypes.c_size_t(os.sysconf("SC_ARG_MAX"))
    block = ctypes.create_string_buffer(size.value)
    if ctypes.CDLL(None).sysctl(kern_procargs2, 3, block, ctypes.byref(size), None, 0):
        raise OSError("sysctl failed")
    # The count of arguments, the program, padding, the arguments, the variables, an empty string.
    count = int.from_bytes(block.raw[:4], sys.byteorder)
    strings = block.raw[4 : size.value].partition(b"\0")[2].lstrip(b"\0").split(b"\0")[count:]
    return strings[: [*strings, b""].index(b"")]
