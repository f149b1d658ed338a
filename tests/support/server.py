"""`opencode serve` (OpenCode 1), and as much of its API as the tests use."""

import base64
import json
import secrets
import subprocess
import threading
import urllib.parse
import urllib.request
from contextlib import suppress

from stackd import paths
from stackd.core.presence import shown_ending
from stackd.core.summary import state_of
from stackd.store.history import History
from tests.support.host import DEADLINE, free_port, wait_for

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Serving:
    """A running `opencode serve` of either version."""

    def __init__(self, host, password_variable, env=None, args=()):
        self.host = host
        password, port = secrets.token_hex(16), free_port()
        self._authorization = "Basic " + base64.b64encode(f"opencode:{password}".encode()).decode()
        self.url, self.log = f"http://127.0.0.1:{port}", host.root / f"serve-{port}.log"
        with self.log.open("w") as log:
            self.process = host.spawn(
                *("opencode", "serve", "--hostname", "127.0.0.1", "--port", port, *args),
                env={password_variable: password, **(env or {})},
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        wait_for(lambda: self.url in self.log.read_text(), "the server")

    def _call(self, method, path, body):
        request = urllib.request.Request(
            f"{self.url}{path}",
            None if body is None else json.dumps(body).encode(),
            {"Authorization": self._authorization, "Content-Type": "application/json"},
            method=method,
        )
        with _DIRECT.open(request, timeout=DEADLINE) as response:
            return json.loads(response.read() or "null")


class Server(Serving):
    def __init__(self, host, env=None, args=()):
        super().__init__(host, "OPENCODE_SERVER_PASSWORD", env, args)

    def request(self, method, path, body=None, project=None):
        query = urllib.parse.urlencode({"directory": project or self.host.project})
        return self._call(method, f"{path}?{query}", body)

    def session(self, project=None, **body):
        project = project or self.host.project
        return Session(self, self.request("POST", "/session", body, project)["id"], project)


class Session:
    def __init__(self, server, id, project):
        self.server, self.id, self.project = server, id, project

    def request(self, method, path="", body=None):
        return self.server.request(method, f"/session/{self.id}{path}", body, self.project)

    def send(self, text, **fields):
        """Write as the user, and return at once. Fields: agent, model, variant, ..."""
        self.request("POST", "/prompt_async", {"parts": [{"type": "text", "text": text}], **fields})

    def prompt(self, text, **fields):
        """Write as the user, and wait for that turn, but not for its continuations."""
        return self.request(
            "POST", "/message", {"parts": [{"type": "text", "text": text}], **fields}
        )

    def command(self, name, arguments=""):
        return self.request("POST", "/command", {"command": name, "arguments": arguments})

    def goal(self, words):
        """`/stack WORDS` for a task, which returns at once."""

        def command():
            with suppress(OSError):  # The server may end before the turn does.
                self.command("stack", words)

        threading.Thread(target=command, daemon=True).start()

    def answer_to(self, words):
        """What `/stack WORDS` shows in a session that has messages."""
        self.command("stack", words)
        return self.messages()[-1]["parts"][0]["text"]

    def script(self, steps):
        """Conversations that hold the session's id are answered by these steps."""
        return self.server.host.model.script(steps, when=self.id)

    def fork(self, before=None):
        """A copy of the session, or of what came before the user's message with that id."""
        fork = self.request("POST", "/fork", {"messageID": before} if before else {})
        return Session(self.server, fork["id"], self.project)

    def id_of(self, text):
        """The id of the user's message with this text."""
        return next(m["info"]["id"] for m in self.messages() if m["parts"][0].get("text") == text)

    def abort(self):
        """What Esc does."""
        self.request("POST", "/abort", {})

    def compact(self):
        self.request("POST", "/summarize", {"providerID": "scripted", "modelID": "main"})

    def messages(self):
        return self.request("GET", "/message")

    def said(self):
        """The text of each stored message in the user's role, continuations among them."""
        users = [m for m in self.messages() if m["info"]["role"] == "user"]
        return ["".join(part.get("text", "") for part in m["parts"]) for m in users]

    def busy(self):
        status = self.server.request("GET", "/session/status", project=self.project)
        return status.get(self.id, {"type": "idle"})["type"] != "idle"

    def pending(self, kind):
        """Its open requests of the kind `question` or `permission`."""
        requests = self.server.request("GET", f"/{kind}", project=self.project)
        return [request for request in requests if request["sessionID"] == self.id]

    def decisions(self):
        return self.server.host.decisions(self.id, self.project)

    def shown(self):
        """Its state and its question, as `status` and `watch` have them."""
        with History.open(self.server.host.database) as history:
            session = history.session(str(paths.project_root(self.project)), self.id)
        ending = shown_ending(session)
        return state_of(session), ending and ending.question

    def reasons(self):
        return [decision["reason"] for decision in self.decisions()]

    def stackd(self, *args):
        return self.server.host.stackd(*args, cwd=self.project).stdout

    def outcome(self, number=1):
        """Wait for the session's `number`th decision that has an outcome, and return it."""

        def ending():
            return [d for d in self.decisions() if d.get("outcome")][number - 1 :]

        return wait_for(ending, f"outcome {number}")[0]

    def ending(self, number=1):
        """As `outcome`, once the host is ready for the next message."""
        outcome = self.outcome(number)
        wait_for(lambda: not self.busy(), "the turn to end")
        return outcome
