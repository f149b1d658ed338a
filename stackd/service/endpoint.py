"""Becoming the one daemon: the lock, the socket, and the file that says where the socket is."""

import os
import socket
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from stackd import client, paths
from stackd.client.locks import acquire, daemon_lock, signature
from stackd.errors import UserError

_FIRST_PASSED_DESCRIPTOR = 3


@contextmanager
def claim() -> Iterator[socket.socket]:
    """The listening socket. Clients may connect at once; they queue until the daemon is ready."""
    with ExitStack() as cleanup:
        passed = _from_systemd()
        cleanup.callback(os.close, _lock(take_over=passed is not None))
        listener = cleanup.enter_context(passed or _bind())
        path = Path(listener.getsockname())
        _point_to(path)
        if not passed:
            cleanup.callback(_remove, path, path.stat().st_ino)
        yield listener


def _from_systemd() -> socket.socket | None:
    if os.environ.get("LISTEN_PID") != str(os.getpid()):
        return None
    passed = socket.socket(fileno=_FIRST_PASSED_DESCRIPTOR)
    if os.environ.get("LISTEN_FDS") != "1" or passed.family != socket.AF_UNIX:
        raise UserError("systemd must pass exactly one socket, and a Unix one.")
    return passed


def _lock(take_over: bool) -> int:
    if take_over:
        client.stop()  # One that was started by hand gives way to systemd's.
    mine = signature()
    # `stackd status` holds the lock for an instant, to see whether it is free.
    lock = acquire(daemon_lock(), 1)
    if lock is None:
        raise UserError(f"The daemon is running already (pid {client.running()}).")
    os.pwrite(lock, mine, 0)
    return lock


def _bind() -> socket.socket:
    path = paths.default_socket()
    paths.private_dir(path.parent)
    if _listens(path):  # It serves another state folder, since this one's lock is ours.
        path = path.with_name(f"{zlib.crc32(bytes(paths.state_dir())):08x}.sock")
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(bytes(path))
    path.chmod(0o600)
    listener.listen(socket.SOMAXCONN)
    return listener


def _listens(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        return probe.connect_ex(bytes(path)) == 0


def _point_to(path: Path) -> None:
    draft = paths.socket_pointer().with_suffix(".new")
    draft.write_bytes(bytes(path))
    draft.replace(paths.socket_pointer())


def _remove(path: Path, inode: int) -> None:
    with suppress(OSError):
        if path.stat().st_ino == inode:  # Otherwise systemd has put its own socket there.
            path.unlink()
            paths.socket_pointer().unlink()
