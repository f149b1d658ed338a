"""The locks that make one daemon per user. The kernel frees them however their holder dies."""

import fcntl
import os
import time
from collections.abc import Callable
from pathlib import Path

from stackd import paths

_SIGNATURE_BYTES = 80


def daemon_lock() -> Path:
    """Held by the daemon for all its life, and holding its `signature`."""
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


def signature() -> bytes:
    """The pid and its meaning: a home may be shared with other machines, or with containers."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        place = f"{boot}/{Path('/proc/self/ns/pid').stat().st_ino}"
    except OSError:
        place = "here"
    return f"{os.getpid()} {place}".encode().ljust(_SIGNATURE_BYTES)


def running() -> int | None:
    """The daemon's pid. Unlike a request, this does not make systemd start one."""
    holder = _holder()
    return int(holder[0]) if holder else None


def runs_elsewhere() -> bool:
    holder = _holder()
    return bool(holder) and holder[1:] != signature().split()[1:]


def is_held(path: Path) -> bool | None:
    """Whether a process has locked this file. None if it cannot be opened."""
    try:
        with path.open("rb") as file:
            return not _try(file.fileno(), fcntl.LOCK_SH)
    except OSError:
        return None


def _holder() -> list[bytes]:
    try:
        with daemon_lock().open("rb") as file:
            # The daemon writes its pid a moment after it takes the lock.
            for _ in range(100):
                if _try(file.fileno(), fcntl.LOCK_SH):
                    break
                if holder := os.pread(file.fileno(), _SIGNATURE_BYTES, 0).split():
                    return holder
                time.sleep(0.01)
    except FileNotFoundError:
        pass
    return []


def _try(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
