"""A small process that runs one command and leaves nothing of it behind.

It reads the command and its environment from stdin, gives the command its own stderr for output,
and prints the exit status. However its parent ends, even by SIGKILL, stdin closes, and it ends
the command. It runs as a script without site-packages, so it imports nothing of stackd.
"""

# Importing pathlib would double the time that this takes to start.
# ruff: noqa: PTH123, PTH208

import marshal
import os
import select
import signal
import sys
import time
from contextlib import suppress

_GRACE_S = 0.5
_PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    argv, env = marshal.load(sys.stdin.buffer)
    if sys.platform == "linux":
        _adopt_orphans()
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    shell = os.posix_spawn(
        argv[0],
        argv,
        env,
        file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, 0, 0), (os.POSIX_SPAWN_DUP2, 2, 1)],
        setpgroup=0,
        setsigdef=signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP},
    )
    ended: dict[int, int] = {}
    while shell not in ended and 0 not in select.select([0, woken], [], [])[0]:
        os.read(woken, 4096)
        ended = _reap()
    if shell not in ended:
        _sweep(os.getpid(), signal.SIGTERM)
    kill_all(os.getpid())
    if shell in ended:
        os.write(1, b"%d" % ended[shell])


def kill_all(keeper: int) -> None:
    """Kill every process that the command of this keeper started."""
    _sweep(keeper, signal.SIGKILL)


def _sweep(keeper: int, how: signal.Signals) -> None:
    deadline = time.monotonic() + _GRACE_S
    told: set[int] = set()
    while pids := _started_by(keeper):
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


def _started_by(keeper: int) -> set[int]:
    """The live processes in the keeper's session, and all that descend from them."""
    parents = _parents()
    found = set()
    for pid in parents:
        with suppress(OSError):
            if os.getsid(pid) == keeper:
                found.add(pid)
    while more := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= more
    return found - {keeper}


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
