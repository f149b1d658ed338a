import json
import secrets

import pytest

from tests.support.host import Host
from tests.support.work import config_file

ADDS_A_VARIABLE = """export default async () => ({
  "shell.env": async (_, { env }) => { env.ADDED = "1" },
})"""


@pytest.fixture(scope="package")
def server():
    """One `opencode serve`, and one daemon, for every case that need not restart either."""
    env = {"OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS": "true"}
    # Permissions given here would override each project's own.
    with Host(env=env, config={"permission": {}}) as host:
        (host.home / ".config/opencode/plugins/variable.js").write_text(ADDS_A_VARIABLE)
        yield host.serve()


class Case:
    """A project of its own on the shared server."""

    def __init__(self, server):
        self.server, self.host, self.model = server, server.host, server.host.model
        self.name = f"job-{secrets.token_hex(4)}"
        self.project = self.host.new_project(self.name)
        self.outside = self.host.root / f"{self.name}-outside"
        self.outside.mkdir()

    def stackd(self, *args):
        return self.host.stackd(*args, cwd=self.project).stdout

    def policy(self, text):
        config_file(self.project, "stack.toml", text)
        self.stackd("trust", "--yes")

    def check(self, command, more=""):
        self.policy(f"[checks]\ncommands = [{json.dumps(command)}]\n{more}")

    def configure(self, **config):
        (self.project / "opencode.json").write_text(json.dumps(config))

    def start(self, steps, folder=None, **fields):
        """Give a new session a task, which `steps` answers."""
        task = f"Build item {secrets.token_hex(4)}"
        script = self.model.script(steps, when=task)
        session = self.server.session(folder or self.project)
        session.send(task, **fields)
        return session, script


@pytest.fixture
def case(server):
    case = Case(server)
    yield case
    server.request("POST", "/instance/dispose", {}, case.project)


@pytest.fixture
def session(case):
    return case.server.session(case.project)
