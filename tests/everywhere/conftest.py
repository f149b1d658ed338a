"""One home and one daemon for each host. Each case has a project and a session of its own."""

import os
import re
import secrets
import signal
import subprocess

import pytest

from stackd.host import named
from tests.support import server, server_v2
from tests.support.host import DEADLINE, VERSIONS, Host, wait_for

POLICY = """
[notify]
command = 'echo "$STACKD_OUTCOME" > ~/"notified-$STACKD_SESSION"'
"""
# Hosts that filter what their MCP servers get would hide this from a check.
ENV = {"DEPLOY_TOKEN": "the user's own"}


class Headless(server.Session):
    """A session of a host that has no server: a process for each message."""

    def __init__(self, hosted, project):
        self.server, self.project, self.process = hosted, project, None
        self.output = hosted.host.root / f"{secrets.token_hex(4)}.jsonl"
        self.output.touch()

    @property
    def id(self):
        def named_id():
            return re.search(r'"(?:session|thread)_id":"([^"]+)"', self.output.read_text())

        return wait_for(named_id, "the session's id")[1]

    def send(self, text):
        host = self.server.host
        resume = {"claude": "--resume", "codex": "resume"}[host.name]
        earlier = [resume, self.id] if self.process else []
        with self.output.open("a") as output:
            self.process = host.spawn(
                *host.run_command(*earlier, "--", text),
                cwd=self.project,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

    def goal(self, words):
        self.send(f"stackd: {words}")

    def abort(self):
        os.killpg(self.process.pid, signal.SIGINT)
        self.process.wait(DEADLINE)

    def busy(self):
        return self.process.poll() is None


class Hosted:
    def __init__(self, host):
        self.host, self.model, self.cannot = host, host.model, named(host.name).cannot
        kind = {1: server.Server, 2: server_v2.Server}.get(host.version)
        self.server = kind and kind(host)

    def session(self, project):
        return self.server.session(project) if self.server else Headless(self, project)


class Case:
    def __init__(self, hosted):
        self.hosted, self.host = hosted, hosted.host
        self.project = self.host.new_project(secrets.token_hex(4))

    def start(self, steps, check=None):
        """Give a new session a task, which `steps` answers, as a user would type it."""
        task = f"Build item {secrets.token_hex(4)}"
        script = self.host.model.script(steps, when=task)
        session = self.hosted.session(self.project)
        if check:
            session.goal(f"{task} --check '{check}'")
        else:
            session.send(task)
        return session, script


@pytest.fixture(scope="module", params=list(VERSIONS))
def hosted(request):
    with Host(request.param, policy=POLICY, env=ENV) as host:
        yield Hosted(host)


@pytest.fixture
def case(hosted):
    case = Case(hosted)
    yield case
    if hosted.host.version == 1:
        hosted.server.request("POST", "/instance/dispose", {}, case.project)
