"""A real daemon in a home of its own."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import uuid
from functools import partial
from pathlib import Path

from stackd.store.history import History
from tests.support import host

STACKD = [sys.executable, "-m", "stackd"]
# With no host to start, a shorter deadline will do.
wait_for = partial(host.wait_for, seconds=30)


class Connection(http.client.HTTPConnection):
    def __init__(self, path):
        super().__init__("stackd")
        self.path = str(path)

    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(30)
        self.sock.connect(self.path)

    def ask(self, method, path, body=None, **options):
        """The status and the parsed answer."""
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        self.request(method, path, data, **options)
        response = self.getresponse()
        return response.status, json.loads(response.read())


class Daemon:
    """As a context manager it starts the daemon, and stops whichever one serves the home at exit.

    `env` adds to the environment, and None in it removes a variable.
    """

    def __init__(self, home, env=None, policy=None):
        self.home = Path(home)
        self.project = self.home.resolve() / "project"
        self.state = self.home / ".local/state/stackd"
        self.user_policy = self.home / ".config/stackd/policy.toml"
        self.project.mkdir(parents=True, exist_ok=True)
        base = {"PATH": os.environ["PATH"], "HOME": str(self.home), "LANG": "C.UTF-8"}
        self.env = {k: str(v) for k, v in (base | (env or {})).items() if v is not None}
        self.process = None
        if policy is not None:
            self.user_policy.parent.mkdir(parents=True, exist_ok=True)
            self.user_policy.write_text(policy)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self, command=(*STACKD, "serve")):
        self.process = subprocess.Popen(command, env=self.env, stdin=subprocess.DEVNULL)
        try:
            wait_for(lambda: self.process.poll() is not None or self.answers(), seconds=60)
            assert self.process.poll() is None, "the daemon exited"
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.send_signal(signal.SIGCONT)
            try:
                self.process.wait(30)
            finally:
                self.kill()
        elif (self.state / "daemon.lock").exists():
            self.stackd("stop")

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def socket(self):
        return Path((self.state / "socket-path").read_text())

    @property
    def log(self):
        return (self.state / "stackd.log").read_text()

    def answers(self):
        try:
            return self.request("GET", "/v1/status")
        except (OSError, http.client.HTTPException):
            return None

    def ask(self, method, path, body=None, **options):
        connection = Connection(self.socket)
        try:
            return connection.ask(method, path, body, **options)
        finally:
            connection.close()

    def request(self, method, path, body=None):
        status, answer = self.ask(method, path, body)
        assert status == 200, answer
        return answer

    def event(self, type, session="s1", **fields):
        known = {"type": type, "id": uuid.uuid4().hex, "project": str(self.project)}
        return known | {"session": session} | fields

    def send(self, type, session="s1", **fields):
        return self.request("POST", "/v1/events", self.event(type, session, **fields))

    def call(self, name, session="s1", **args):
        """The text that a `stack_*` tool answers."""
        return self.send("tool.called", session, name=name, args=args)["text"]

    def history(self):
        return History.open(self.state / "stackd.db")

    def stackd(self, *args, check=True, **options):
        options = {"env": self.env, "cwd": self.project, "stdin": subprocess.DEVNULL} | options
        done = subprocess.run(
            [*STACKD, *map(str, args)], capture_output=True, text=True, timeout=120, **options
        )
        assert not check or done.returncode == 0, done.stderr
        return done
