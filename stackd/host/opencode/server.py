"""What both versions of OpenCode share: a private `opencode serve`, and its HTTP API."""

import base64
import json
import math
import re
import secrets
import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from typing import Any
from urllib.parse import quote

from stackd import paths
from stackd.clock import now_ms
from stackd.errors import UserError
from stackd.host.headless.activity import Refused, Remark
from stackd.host.headless.process import Process, read_lines
from stackd.host.interface import Driver
from stackd.text import one_line, plural

# A first start may install packages and migrate OpenCode's database.
_START_SECONDS = 180
_ANSWER_SECONDS = 5


class Server(Driver):
    """A thread reads the server's events, and keeps the attributes up to date."""

    title = "OpenCode"

    def __init__(self, program: str, env: dict[str, str]) -> None:
        super().__init__()
        self.program = program
        self.env = env
        self._process: Process | None = None
        self._port = 0
        self._password = secrets.token_urlsafe(24)
        self._folder = Path.cwd()

    @abstractmethod
    def _interrupt(self) -> None:
        """Have it end the turn, and with that its commands and checks."""

    @abstractmethod
    def _take(self, event: dict[str, Any]) -> None: ...

    @property
    def gone(self) -> bool:
        return self._process is not None and self._process.gone

    @property
    def log(self) -> list[str]:
        lines = list(self._process.log) if self._process else []
        return [line.rstrip() for line in lines if line.strip()]

    def close(self) -> None:
        if self._process is None:
            return
        if self.session and not self.gone:
            self._interrupt()
        self._process.end()

    def _serve(self, args: list[str], env: dict[str, str]) -> None:
        command = [self.program, "serve", "--hostname=127.0.0.1", "--port=0", *args]
        self._process = Process(command, self.env | env, self._find_port)
        deadline = time.monotonic() + _START_SECONDS
        while not self._port:
            if self.gone or time.monotonic() > deadline:
                raise UserError("\n".join(["`opencode serve` did not start.", *self.log]))
            time.sleep(0.02)

    def _find_port(self, line: str) -> None:
        address = re.search(r'(?:listening on |"url":")http://127.0.0.1:(\d+)', line)
        if address and not self._port:
            self._port = int(address[1])

    def _enter(self, folder: str) -> None:
        """Work in the folder where a session started, as its events appear only there."""
        if paths.project_root(Path(folder)) != paths.project_root(Path.cwd()):
            raise UserError(f"That session belongs to {folder}. Run this there.")
        self._folder = Path(folder)

    def _listen(self, path: str) -> None:
        events = _lines(self._open("GET", path, None, timeout=None))
        read_lines(events, lambda line: self._take(json.loads(line.removeprefix("data:"))))

    def _note_refusal(self, permission: str, patterns: list[str]) -> None:
        text = f"Permission was refused for {permission} ({', '.join(patterns)})"
        self.activity.put(Refused(now_ms(), text))
        if text not in self.refused:
            self.refused.append(text)

    def _note_delay(self, message: str, milliseconds: float) -> None:
        seconds = max(0, math.ceil(milliseconds / 1000))
        hours = f" ({seconds / 3600:.3g} hours)" if seconds > 3600 else ""
        delay = plural(seconds, "second") + hours
        self.delay = f'The provider answered "{one_line(message, 200)}", with a delay of {delay}.'
        self.activity.put(Remark(now_ms(), f"{self.delay} OpenCode will try again."))

    def _tell(self, method: str, path: str, body: Any = None) -> None:
        """A call that may fail: what it is about may be gone, and so may the server."""
        with suppress(UserError):
            self._open(method, path, body, _ANSWER_SECONDS).close()

    def _call(self, method: str, path: str, body: Any = None) -> Any:
        with self._open(method, path, body, _START_SECONDS) as response:
            return json.loads(response.read() or "null")

    def _open(self, method: str, path: str, body: Any, timeout: int | None) -> HTTPResponse:
        headers = {
            "Authorization": "Basic "
            + base64.b64encode(f"opencode:{self._password}".encode()).decode(),
            "Content-Type": "application/json",
            "Connection": "close",
        }
        if self._folder != Path.cwd():
            headers["X-OpenCode-Directory"] = quote(str(self._folder))
        connection = HTTPConnection("127.0.0.1", self._port, timeout=timeout)
        try:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            if response.status >= 400:
                raise UserError(f"OpenCode answered: {_cause(response.read())}")
        except (OSError, HTTPException) as error:
            raise UserError(f"OpenCode did not answer {method} {path}: {error}") from error
        return response


def require_agent(wanted: str, agents: list[dict[str, Any]], key: str) -> None:
    names = [a[key] for a in agents if a["mode"] != "subagent" and not a.get("hidden")]
    if wanted not in names:
        raise UserError(f"OpenCode has no agent {wanted}. It has {', '.join(names)}.")


def _lines(response: HTTPResponse) -> Iterator[str]:
    with suppress(HTTPException):
        yield from (line.decode() for line in response)


def _cause(body: bytes) -> str:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        problem = json.loads(body)
        return str(problem.get("data", problem)["message"])
    return body.decode(errors="replace")[:1000]
