"""The real server and daemon, with the test in the host's place. It speaks as Claude Code does."""

import json
import queue
import secrets
import subprocess
import threading
from collections import defaultdict
from contextlib import ExitStack
from itertools import count

import pytest

from stackd.host import sandbox
from stackd.host.bridge import commands
from tests.support.daemon import Daemon


class Client:
    def __init__(self, daemon, env=None, host="claude", launcher=()):
        self.daemon, self.session = daemon, secrets.token_hex(4)
        self.project = daemon.home.resolve() / self.session
        self.transcript = daemon.home / f"{self.session}.jsonl"
        sandbox.make_project(self.project, {"README.md": "A project.\n"}, daemon.env)
        self.process = subprocess.Popen(
            [*launcher, *commands.server(host)],
            env=daemon.env | (env or {}),
            cwd=self.project,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._answers, self._ids = defaultdict(queue.Queue), count(1)
        threading.Thread(target=self._read, daemon=True).start()

    def close(self):
        self.process.stdin.close()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                answer = json.loads(line)
                self._answers[answer["id"]].put(answer)

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def begin(self, method, **params):
        """Send a request, and give its id."""
        number = next(self._ids)
        self._answers[number] = queue.Queue()
        message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
        self.write(json.dumps(message).encode())
        return number

    def answer(self, number):
        return self._answers[number].get(timeout=60)

    def ask(self, method, **params):
        return self.answer(self.begin(method, **params))

    def text(self, number):
        return self.answer(number)["result"]["content"][0]["text"]

    def begin_hook(self, event, **fields):
        common = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.project)}
        common["transcript_path"] = str(self.transcript)
        return self.begin("tools/call", name=commands.HOOK_TOOL, arguments=common | fields)

    def hook(self, event, **fields):
        return json.loads(self.text(self.begin_hook(event, **fields)))

    def say(self, text, **fields):
        return self.hook("UserPromptSubmit", prompt=text, **fields)

    def touch(self, name):
        """A whole step of the agent's. Gives the answers to its hooks."""
        call = {"tool_name": "Bash", "tool_input": json.dumps({"command": f"touch {name}"})}
        answers = [self.hook("PreToolUse", **call)]
        (self.project / name).touch()
        return [*answers, self.hook("PostToolUse", **call), self.hook("PostToolBatch")]

    def begin_stop(self, text="All done.", **fields):
        return self.begin_hook("Stop", last_assistant_message=text, **fields)

    def stop(self, text="All done.", **fields):
        return json.loads(self.text(self.begin_stop(text, **fields)))

    def begin_tool(self, name, args=None, **fields):
        call = secrets.token_hex(4)
        self.hook("PreToolUse", tool_name=commands.PREFIX + name, tool_use_id=call, **fields)
        meta = {"claudecode/toolUseId": call}
        return self.begin("tools/call", name=name, arguments=args, _meta=meta)

    def tool(self, name, args=None, **fields):
        return self.text(self.begin_tool(name, args, **fields))

    def reasons(self):
        with self.daemon.history() as history:
            return [each.reason for each in history.decisions(str(self.project), self.session)]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("bridge")) as running:
        yield running


@pytest.fixture
def connect():
    with ExitStack() as clients:

        def start(*args, **options):
            client = Client(*args, **options)
            clients.callback(client.close)
            return client

        yield start


@pytest.fixture
def client(daemon, connect):
    return connect(daemon)
