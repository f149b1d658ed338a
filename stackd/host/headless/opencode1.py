"""OpenCode 1, through the HTTP API of a private `opencode serve`, which outlives each turn."""

import base64
import json
import re
import secrets
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from typing import Any
from urllib.parse import quote

from stackd import paths
from stackd.errors import UserError
from stackd.host.headless.activity import Refused, Remark, Task, from_part, questions
from stackd.host.headless.process import OpenCode, now

# A first start may install packages and migrate OpenCode's database.
_START_SECONDS = 180


class OpenCode1(OpenCode):
    _port = 0

    def start(self, task: Task) -> None:
        self._folder: dict[str, str] = {}
        self._shown: set[str] = set()
        self._users_messages: set[str] = set()
        self._serve()
        prompt = self._prompt(task)
        self.session = self._choose_session(task.session)
        events = self._open("GET", "/event", None, timeout=None)
        self._follow(_lines(events), self._take)
        self._call("POST", f"/session/{self.session}/prompt_async", prompt)

    def interrupt(self) -> None:
        if self.session:
            with suppress(UserError):
                self._call("POST", f"/session/{self.session}/abort", {}, timeout=5)
                self._call("POST", "/instance/dispose", {}, timeout=5)

    def _serve(self) -> None:
        password = secrets.token_urlsafe(24)
        self._authorization = "Basic " + base64.b64encode(f"opencode:{password}".encode()).decode()
        self.env |= {"OPENCODE_SERVER_USERNAME": "opencode", "OPENCODE_SERVER_PASSWORD": password}
        args = ["serve", "--hostname=127.0.0.1", "--port=0", "--mdns=false"]
        process = self._spawn(args, subprocess.DEVNULL)
        self._follow(process.stdout, self._find_port)
        self._follow(process.stderr, self.log.append)
        deadline = time.monotonic() + _START_SECONDS
        while not self._port:
            if self.gone or time.monotonic() > deadline:
                raise UserError(f"`opencode serve` did not start.\n{''.join(self.log)}".strip())
            time.sleep(0.02)

    def _find_port(self, line: str) -> None:
        if not self._port and (address := re.search(r"listening on http://127.0.0.1:(\d+)", line)):
            self._port = int(address[1])

    def _prompt(self, task: Task) -> dict[str, Any]:
        prompt: dict[str, Any] = {"parts": [{"type": "text", "text": task.text}]}
        if task.model:
            provider, _, model = task.model.partition("/")
            prompt["model"] = {"providerID": provider, "modelID": model}
        if task.variant:
            prompt["variant"] = task.variant
        if task.agent:
            agents = self._call("GET", "/agent")
            names = [a["name"] for a in agents if a["mode"] != "subagent" and not a.get("hidden")]
            if task.agent not in names:
                raise UserError(f"OpenCode has no agent {task.agent}. It has {', '.join(names)}.")
            prompt["agent"] = task.agent
        return prompt

    def _choose_session(self, wanted: str | None) -> str:
        if not wanted:
            return str(self._call("POST", "/session", {})["id"])
        folder = Path(self._call("GET", f"/session/{quote(wanted, safe='')}")["directory"])
        if paths.project_root(folder) != paths.project_root(Path.cwd()):
            raise UserError(f"That session belongs to {folder}. Run this there.")
        # A session's events appear only in the folder where it started.
        if folder != Path.cwd():
            self._folder = {"X-OpenCode-Directory": quote(str(folder))}
        return wanted

    def _take(self, line: str) -> None:
        event = json.loads(line.removeprefix("data:"))
        kind, about = event["type"], event["properties"]
        # The server is ours alone, so whoever asks is our session or one of its subagents.
        if kind == "permission.asked":
            wanted = f"{about['permission']} ({', '.join(about['patterns'])})"
            self._refuse(f"Permission was refused for {wanted}", f"/permission/{about['id']}/reply")
        elif kind == "question.asked":
            self._refuse(questions(about), f"/question/{about['id']}/reject")
        elif about.get("sessionID") != self.session:
            return
        elif kind == "session.status":
            self._take_status(about["status"])
        elif kind == "session.error":
            problem = about["error"]
            self.error = problem.get("data", {}).get("message") or problem["name"]
        elif kind == "message.updated" and about["info"]["role"] == "user":
            self._users_messages.add(about["info"]["id"])
        elif kind == "message.part.updated":
            self._take_part(about["part"])

    def _take_status(self, status: dict[str, Any]) -> None:
        self.busy = status["type"] != "idle"
        if status["type"] == "retry":
            self.activity.put(Remark(now(), f"{status['message']}; OpenCode will try again"))

    def _take_part(self, part: dict[str, Any]) -> None:
        if part["type"] == "step-start":
            self.error = ""
        if part["id"] in self._shown or part["messageID"] in self._users_messages:
            return
        if activity := from_part(part):
            self._shown.add(part["id"])
            self.activity.put(activity)

    def _refuse(self, text: str, path: str) -> None:
        self.activity.put(Refused(now(), text))
        # Refusing one permission refuses the session's other open ones, so this one may be gone.
        with suppress(UserError):
            self._call("POST", path, {"reply": "reject"})

    def _call(self, method: str, path: str, body: Any = None, timeout: int = _START_SECONDS) -> Any:
        with self._open(method, path, body, timeout) as response:
            return json.loads(response.read() or "null")

    def _open(self, method: str, path: str, body: Any, timeout: int | None) -> HTTPResponse:
        headers = {
            "Authorization": self._authorization,
            "Content-Type": "application/json",
            "Connection": "close",
            **self._folder,
        }
        connection = HTTPConnection("127.0.0.1", self._port, timeout=timeout)
        try:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            if response.status >= 400:
                raise UserError(f"OpenCode answered: {_cause(response.read())}")
        except (OSError, HTTPException) as error:
            raise UserError(f"OpenCode did not answer {method} {path}: {error}") from error
        return response


def _lines(response: HTTPResponse) -> Iterator[str]:
    with suppress(HTTPException):
        yield from (line.decode() for line in response)


def _cause(body: bytes) -> str:
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(body)["data"]["message"])
    return body.decode(errors="replace")[:1000]
