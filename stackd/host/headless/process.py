"""An OpenCode process that belongs to this run, and ends with it."""

import os
import queue
import re
import shutil
import signal
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import IO

from stackd.errors import UserError
from stackd.host.headless.activity import Activity, Task

# Reads a pipe from this process, and ends the group if that closes without a word: we were killed.
_GUARD = 'read -r _ || { kill -s TERM -- "-$0" && sleep 3 && kill -s KILL -- "-$0"; }'


def now() -> int:
    return int(time.time() * 1000)


def find() -> tuple[str, int]:
    """The `opencode` on PATH, and its major version."""
    program = shutil.which("opencode")
    if program is None:
        raise UserError("There is no `opencode` on PATH. Install it: npm install -g opencode-ai")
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
    version = re.search(r"(\d{1,4})\.\d{1,4}\.\d", answer.stdout)
    if version is None:
        raise UserError(f"`{program} --version` gave no version. {answer.stderr[-500:]}".strip())
    return program, int(version[1])


class OpenCode(ABC):
    """Threads read the process, and keep the attributes up to date."""

    def __init__(self, program: str, env: dict[str, str]) -> None:
        self.program = program
        self.env = env
        self.activity: queue.Queue[Activity] = queue.Queue()
        self.session: str | None = None
        self.busy = False
        self.error = ""
        """What ended the latest turn, if something did."""
        self.log: deque[str] = deque(maxlen=12)
        self._process: subprocess.Popen[str] | None = None
        self._guard: subprocess.Popen[bytes] | None = None
        self._readers: list[threading.Thread] = []

    @abstractmethod
    def start(self, task: Task) -> None: ...

    @abstractmethod
    def interrupt(self) -> None:
        """Have it end the turn, and with that its commands and checks."""

    @property
    def gone(self) -> bool:
        """It has exited, and what it printed has been read."""
        if self._process is None or self._process.poll() is None:
            return False
        # A command left in the background may hold the pipes open.
        while self._readers:
            self._readers.pop().join(1)
        return True

    def close(self) -> None:
        if self._process is None:
            return
        if self._process.poll() is None:
            self.interrupt()
        for ending in (signal.SIGTERM, signal.SIGKILL):
            # macOS answers EPERM for a group that holds only the dead.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, ending)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(5)
        if self._guard:
            self._guard.communicate(b"closed\n")

    def _spawn(self, args: list[str], stdin: IO[bytes] | int) -> subprocess.Popen[str]:
        # In a session of its own, Ctrl-C does not reach it before we have stopped its work.
        self._process = subprocess.Popen(
            [self.program, *args],
            env=self.env,
            stdin=stdin,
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
        return self._process

    def _follow(self, lines: Iterable[str] | None, take: Callable[[str], None]) -> None:
        def read() -> None:
            with suppress(OSError):
                for line in lines or ():
                    # A line of a shape that we do not know must not end the reading.
                    with suppress(ValueError, LookupError, TypeError, AttributeError):
                        take(line)

        self._readers.append(threading.Thread(target=read, daemon=True))
        self._readers[-1].start()
