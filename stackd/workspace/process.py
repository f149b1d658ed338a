"""Runs one shell script under a keeper, until it ends, its time is up or it is cancelled."""

import fcntl
import marshal
import os
import selectors
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from typing import Literal, NamedTuple

from stackd.workspace import keeper
from stackd.workspace.environment import environment

SHELL = shutil.which("/bin/bash") or shutil.which("bash") or "/bin/sh"
KEEPER = [sys.executable, "-I", "-S", keeper.__file__]
OUTPUT_BYTES = 32_000
_POLL_S = 0.05
# How long a keeper may take to end its command.
_ENDING_S = 5
# Above the descriptors that scripts and bash pick for themselves.
_FIRST_REPORT_FD = 100

Cut = Literal["timeout", "aborted"]


class Ended(NamedTuple):
    cut: Cut | None
    exit: int | None
    """None when it was cut short or killed by a signal."""
    output: str
    reports: set[str]
    """The words that the script wrote to its descriptor for reports."""


def execute(
    script: Callable[[int], str],
    root: str,
    deadline: float,
    cancel: threading.Event,
    env: Mapping[str, str] | None = None,
    on_output: Callable[[bytes], None] | None = None,
) -> Ended:
    """`script` gets a descriptor for reports. `deadline` is on the clock of `time.monotonic`."""
    if cancel.is_set():
        return Ended("aborted", None, "", set())
    with ExitStack() as stack:
        reports, low = os.pipe()
        stack.callback(os.close, reports)
        stack.callback(os.close, low)
        high = fcntl.fcntl(low, fcntl.F_DUPFD_CLOEXEC, _FIRST_REPORT_FD)
        stack.callback(os.close, high)
        variables = {**environment(), **(env or {}), "PWD": root}
        order = marshal.dumps(([SHELL, "-c", script(high)], variables, None))
        child = subprocess.Popen(
            KEEPER,
            cwd=root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[high],
            start_new_session=True,
        )
        stack.enter_context(child)
        assert child.stdin
        with suppress(BrokenPipeError):
            child.stdin.write(order)
            child.stdin.flush()
        return _follow(child, reports, deadline, cancel, on_output)


def _follow(
    child: subprocess.Popen[bytes],
    reports: int,
    deadline: float,
    cancel: threading.Event,
    on_output: Callable[[bytes], None] | None,
) -> Ended:
    assert child.stdin and child.stdout and child.stderr
    status, output = child.stdout.fileno(), child.stderr.fileno()
    tails = {status: b"", output: b"", reports: b""}
    cut: Cut | None = None
    with selectors.DefaultSelector() as selector:
        for fd in tails:
            selector.register(fd, selectors.EVENT_READ)

        def read(seconds: float) -> bool:
            ready = selector.select(seconds)
            for key, _ in ready:
                if chunk := os.read(key.fd, 2**20):
                    tails[key.fd] = (tails[key.fd] + chunk)[-OUTPUT_BYTES:]
                    if on_output and key.fd == output:
                        on_output(chunk)
                else:
                    selector.unregister(key.fd)
            return bool(ready)

        while status in selector.get_map():
            late = time.monotonic() > deadline
            if cut and late:
                child.kill()
            elif not cut and (late or cancel.is_set()):
                cut = "aborted" if cancel.is_set() else "timeout"
                deadline = time.monotonic() + _ENDING_S
                child.stdin.close()
            read(_POLL_S)
        if not tails[status]:
            keeper.kill_all(child.pid)  # The keeper itself may have been killed.
        # Bounded, as a process that could not be killed may write for ever.
        deadline = time.monotonic() + _POLL_S
        while read(0) and time.monotonic() < deadline:
            pass
    code = int(tails[status] or -1)
    text = tails[output].decode(errors="replace")
    return Ended(cut, None if cut or code < 0 else code, text, set(tails[reports].decode().split()))
