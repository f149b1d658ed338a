"""`opencode serve` (OpenCode 2), and as much of its API as the tests use."""

import base64
import json
import secrets
import subprocess
import urllib.error
import urllib.request

import pytest

from tests.support import server
from tests.support.host import DEADLINE, wait_for


class Server:
    def __init__(self, host):
        self.host = host
        password = secrets.token_hex(16)
        self._authorization = "Basic " + base64.b64encode(f"opencode:{password}".encode()).decode()
        self.log = host.root / "serve.log"
        port = server.free_port()
        self.url = f"http://127.0.0.1:{port}"
        with self.log.open("w") as log:
            host.spawn(
                *("opencode", "serve", "--hostname", "127.0.0.1", "--port", port),
                env={"OPENCODE_PASSWORD": password},
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        wait_for(lambda: self.url in self.log.read_text(), "the server")

    def request(self, method, path, body=None):
        request = urllib.request.Request(
            f"{self.url}/api{path}",
            None if body is None else json.dumps(body).encode(),
            {"Authorization": self._authorization, "Content-Type": "application/json"},
            method=method,
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=DEADLINE) as response:
            return json.loads(response.read() or "{}").get("data")

    def session(self, project=None, **body):
        """By default in a project of its own."""
        project = project or self.host.new_project(secrets.token_hex(4))
        created = self.request("POST", "/session", {"location": {"directory": str(project)}} | body)
        return Session(self, created["id"], project)


class Session(server.Session):
    """Requests and decisions work as on OpenCode 1."""

    def request(self, method, path="", body=None):
        return self.server.request(method, f"/session/{self.id}{path}", body)

    def send(self, text):
        """Write as the user, and return the message's id at once."""
        return self.request("POST", "/prompt", {"text": text})["id"]

    def prompt(self, text):
        """Write as the user, and wait for that turn and its continuations."""
        message = self.send(text)
        self.wait()
        return message

    def wait(self):
        self.server.request("POST", f"/experimental/session/{self.id}/wait", {})

    def command(self, name, arguments=""):
        self.request("POST", "/command", {"name": name, "text": arguments})

    def answer_to(self, words):
        """With no TUI to show it, the answer of `/stack` comes back as the command's error."""
        with pytest.raises(urllib.error.HTTPError) as caught:
            self.command("stack", words)
        return json.loads(caught.value.read())["message"]

    def fork(self, before=None):
        fork = self.request("POST", "/fork", {"before": before} if before else {})
        return Session(self.server, fork["id"], self.project)

    def id_of(self, text):
        return next(message["id"] for message in self.messages() if message.get("text") == text)

    def abort(self):
        self.request("POST", "/interrupt", {})

    def compact(self):
        self.request("POST", "/compact", {})
        self.wait()

    def messages(self):
        return self.request("GET", "/context")

    def busy(self):
        return self.id in self.server.request("GET", "/session/active")

    def pending(self, kind):
        """Its open requests of the kind `form` or `permission`."""
        return self.request("GET", f"/{kind}")
