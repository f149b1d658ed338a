"""A host's process that belongs to this run, and ends with it."""

import os
import re
import shutil
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

from stackd.errors import UserError
from stackd.host.interface import Host

# Reads a pipe from this process, and ends the group if that closes without a word: we were killed.
_GUARD = 'read -r _ || { kill -s TERM -- "-$0" && sleep 3 && kill -s KILL -- "-$0"; }'


def find(host: Host) -> tuple[str, tuple[int, ...]]:
    """The host's program on PATH, and its version."""
    program = shutil.which(host.program)
    if program is None:
        fix = f"Install it: npm install -g {host.package} (or name another with --host)"
        raise UserError(f"There is no `{host.program}` on PATH. {fix}")
    try:
        answer = subprocess.run(
            [program, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=60,
        )
    except subprocess.TimeoutExpired:
        raise UserError(f"`{program} --version` gave no answer within a minute.") from None
    version = re.search(r"(\d{1,4})\.(\d{1,4})\.(\d{1,6})", answer.stdout)
    if version is None:
        raise UserError(f"`{program} --version` gave no version. {answer.stderr[-500:]}".strip())
    return program, tuple(map(int, version.groups()))


class Process:
    """`take` gets each line of its standard output, in a thread."""

    def __init__(self, command: list[str], env: dict[str, str], take: Callable[[str], None]):
        self.log: deque[str] = deque(maxlen=12)
        """The end of its standard error."""
        # In a session of its own, Ctrl-C does not reach it before we have stopped its work.
        self._process = subprocess.Popen(
            command,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, str(self._process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._readers = [
            read_lines(self._process.stdout, take),
            read_lines(self._process.stderr, self.log.append),
        ]

    @property
    def gone(self) -> bool:
        """It has exited, and what it printed has been read."""
        if self._process.poll() is None:
            return False
        # A command left in the background may hold the pipes open.
        while self._readers:
            self._readers.pop().join(1)
        return True

    def send(self, line: str) -> None:
        """Write a line to its standard input, unless it has gone."""
        if self._process.stdin:
            with suppress(OSError):
                self._process.stdin.write(f"{line}\n")
                self._process.stdin.flush()

    def end(self) -> None:
        for ending in (signal.SIGTERM, signal.SIGKILL):
            # macOS answers EPERM for a group that holds only the dead.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, ending)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(5)
        self._guard.communicate(b"closed\n")

    def give(self, text: str) -> None:
        """Write all of its standard input, unless it has gone."""
        if self._process.stdin:
            with suppress(OSError), self._process.stdin as pipe:
                pipe.write(text)


def read_lines(lines: Iterable[str] | None, take: Callable[[str], None]) -> threading.Thread:
    """Start a thread that gives each line to `take`."""

    def read() -> None:
        with suppress(OSError):
            for line in lines or ():
                # A line of a shape that we do not know must not end the reading.
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    take(line)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    return reader
