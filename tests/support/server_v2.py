"""`opencode serve` (OpenCode 2), and as much of its API as the tests use."""

import json
import secrets
import urllib.error
import urllib.request

import pytest

from tests.support import server


class Server(server.Serving):
    def __init__(self, host):
        super().__init__(host, "OPENCODE_PASSWORD")

    def request(self, method, path, body=None):
        return (self._call(method, f"/api{path}", body) or {}).get("data")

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
