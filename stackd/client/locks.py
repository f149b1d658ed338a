"""The locks that make one daemon per user. The kernel frees them however their holder dies."""

import fcntl
import os
import time
from collections.abc import Callable
from pathlib import Path

from stackd import paths


def daemon_lock() -> Path:
    """Held by the daemon for all its life, and holding its pid."""
    return paths.state_dir() / "daemon.lock"


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def acquire(path: Path, seconds: float) -> int | None:
    """A descriptor that holds the lock until it is closed, or None if another keeps it."""
    paths.private_dir(path.parent)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    if wait_until(lambda: _try(descriptor, fcntl.LOCK_EX), seconds):
        return descriptor
    os.close(descriptor)
    return None


def running() -> int | None:
    """The daemon's pid. Unlike a request, this does not make systemd start one."""
    try:
        with daemon_lock().open("rb") as file:
            # The daemon writes its pid a moment after it takes the lock.
            for _ in range(100):
                if _try(file.fileno(), fcntl.LOCK_SH):
                    break
                if pid := os.pread(file.fileno(), 32, 0).strip():
                    return int(pid)
                time.sleep(0.01)
    except FileNotFoundError:
        pass
    return None


def _try(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
