"""A host's process that belongs to this run, and ends with it."""

import io
import marshal
import os
import re
import shutil
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

from stackd.errors import UserError
from stackd.host.interface import Host
from stackd.workspace import keeper
from stackd.workspace.process import KEEPER

_ENDING_SECONDS = 10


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
    """A host under a keeper, which ends all that the host started, even if this process is killed.

    `take` gets each line of its standard output, in a thread.
    """

    def __init__(self, command: list[str], env: dict[str, str], take: Callable[[str], None]):
        self.log: deque[str] = deque(maxlen=12)
        """The end of its standard error."""
        (its_input, to_host), (from_host, its_output) = os.pipe(), os.pipe()
        # In a session of its own, Ctrl-C does not reach it before we have stopped its work.
        self._keeper = subprocess.Popen(
            KEEPER,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            pass_fds=(its_input, its_output),
            start_new_session=True,
        )
        os.close(its_input)
        os.close(its_output)
        assert self._keeper.stdin and self._keeper.stderr
        self._tether = self._keeper.stdin
        self._tether.write(marshal.dumps((command, env, (its_input, its_output))))
        self._tether.flush()
        self._input = os.fdopen(to_host, "w", encoding="utf-8", errors="replace")
        self._readers = [
            read_lines(os.fdopen(from_host, encoding="utf-8", errors="replace"), take),
            read_lines(io.TextIOWrapper(self._keeper.stderr, "utf-8", "replace"), self.log.append),
        ]

    @property
    def gone(self) -> bool:
        """It has exited, and what it printed has been read."""
        if self._keeper.poll() is None:
            return False
        # A process that could not be killed may hold the pipes open.
        while self._readers:
            self._readers.pop().join(1)
        return True

    def send(self, line: str) -> None:
        """Write a line to its standard input, unless it has gone."""
        with suppress(OSError):
            self._input.write(f"{line}\n")
            self._input.flush()

    def give(self, text: str) -> None:
        """Write all of its standard input, unless it has gone."""
        with suppress(OSError), self._input as pipe:
            pipe.write(text)

    def end(self) -> None:
        """End the host and all that it started."""
        self._tether.close()
        with suppress(subprocess.TimeoutExpired):
            self._keeper.wait(_ENDING_SECONDS)
        keeper.kill_all(self._keeper.pid)  # The keeper itself may have been killed.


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
