"""A small process that runs one command and leaves nothing of it behind.

It reads the command and its environment from stdin, and prints the exit status. However its parent
ends, even by SIGKILL, stdin closes, and it ends the command. A check writes to the keeper's stderr.
A host also gets two descriptors for its stdin and stdout, and time to shut down by itself.

It runs as a script without site-packages, so it imports nothing of stackd.
"""

# Importing pathlib would double the time that this takes to start.
# ruff: noqa: PTH123, PTH208

import marshal
import os
import select
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress

DETACHED = "STACKD_DETACHED"
"""A process with this variable is left running: the shared daemon, and notifications."""
_GRACE_S = 0.5
_HOST_GRACE_S = 4
# For the host's children that end by themselves, and tidy up as they do.
_LINGER_S = 1
_PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    argv, env, host_streams = marshal.load(sys.stdin.buffer)
    if sys.platform == "linux":
        _adopt_orphans()
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    streams = host_streams or (os.open(os.devnull, os.O_RDONLY), os.dup(2))
    for fd in streams:
        os.set_inheritable(fd, False)
    command = os.posix_spawn(
        argv[0],
        argv,
        env,
        file_actions=[(os.POSIX_SPAWN_DUP2, fd, to) for to, fd in enumerate(streams)],
        setpgroup=0,
        setsigdef=signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP},
    )
    for fd in streams:
        os.close(fd)
    ended: dict[int, int] = {}
    while command not in ended and 0 not in select.select([0, woken], [], [])[0]:
        os.read(woken, 4096)
        ended = _reap()
    # Where orphans cannot be adopted, they can be found only while their parents live.
    known = _started_by(os.getpid(), set()) if host_streams else set()
    if host_streams:
        _shut_down(command, running=command not in ended)
    if host_streams or command not in ended:
        _sweep(os.getpid(), signal.SIGTERM, known)
    _sweep(os.getpid(), signal.SIGKILL, known)
    if command in ended:
        with suppress(BrokenPipeError):
            os.write(1, b"%d" % ended[command])


def kill_all(keeper: int) -> None:
    """Kill every process that the command of this keeper started."""
    _sweep(keeper, signal.SIGKILL, set())


def _shut_down(host: int, running: bool) -> None:
    """The host is told first, so that its agent does not go on from a command that was killed."""
    if running:
        with suppress(OSError):
            os.killpg(host, signal.SIGTERM)
        _wait(lambda: host in _reap(), _HOST_GRACE_S)
    _wait(lambda: not _started_by(os.getpid(), set()), _LINGER_S)


def _wait(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)


def _sweep(keeper: int, how: signal.Signals, known: set[int]) -> None:
    deadline = time.monotonic() + _GRACE_S
    told: set[int] = set()
    while pids := _started_by(keeper, known):
        # A second SIGTERM would cut short the tidying that the first began.
        for pid in pids if how == signal.SIGKILL or not told else ():
            with suppress(OSError):
                os.kill(pid, how)
        told = pids
        if time.monotonic() > deadline:
            return
        time.sleep(0.005)


def _adopt_orphans() -> None:
    """Become the parent of any process that detaches itself, so that it can still be found."""
    with suppress(ImportError):
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _reap() -> dict[int, int]:
    ended = {}
    with suppress(ChildProcessError):
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            ended[child[0]] = os.waitstatus_to_exitcode(child[1])
    return ended


def _started_by(keeper: int, known: set[int]) -> set[int]:
    """The live processes that are known or in the keeper's session, and their descendants."""
    parents = _parents()
    found = known & parents.keys()
    for pid in parents:
        with suppress(OSError):
            if os.getsid(pid) == keeper:
                found.add(pid)
    while more := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= more
    return {pid for pid in found - {keeper} if not _is_detached(pid)}


def _is_detached(pid: int) -> bool:
    mark = f"{DETACHED}=1".encode()
    if sys.platform == "linux":
        with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
            return mark in file.read().split(b"\0")
        return False
    import subprocess

    command = ["/bin/ps", "-Eww", "-o", "command=", "-p", str(pid)]
    return mark in subprocess.run(command, capture_output=True).stdout.split()


def _parents() -> dict[int, int]:
    """The parent of each live process."""
    rows = []
    if sys.platform == "linux":
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
                rows.append([pid.encode(), *file.read().rpartition(b")")[2].split()[:2]])
    else:
        import subprocess

        command = ["/bin/ps", "-A", "-o", "pid=", "-o", "stat=", "-o", "ppid="]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as ps:
            rows = [line.split() for line in ps.communicate()[0].splitlines()]
        rows = [row for row in rows if int(row[0]) != ps.pid]
    return {int(row[0]): int(row[2]) for row in rows if row[2:] and not row[1].startswith(b"Z")}


if __name__ == "__main__":
    main()
