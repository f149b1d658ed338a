import itertools
import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from stackd.host.sandbox import make_project
from stackd.workspace.fingerprint import Fingerprint


class Project:
    def __init__(self, root):
        self.root = root
        self.files = Fingerprint(root)

    def sh(self, command):
        subprocess.run(["bash", "-ec", command], cwd=self.root, check=True, capture_output=True)

    def after(self, command):
        """The fingerprint after a command, on which a newcomer must agree."""
        self.sh(command)
        value = self.files.scan()
        assert value
        assert value == Fingerprint(self.root).scan()
        return value


class Process:
    """A real workspace process, with the test as its host."""

    def __init__(self, directory, env):
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-m", "stackd.workspace", directory],
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self.ids = itertools.count(1)
        self.replies = {}

    def write(self, line):
        self.child.stdin.write(line + b"\n")
        self.child.stdin.flush()

    def send(self, do, **fields):
        name = next(self.ids)
        self.write(json.dumps({"id": name, "do": do, **fields}).encode())
        return name

    def reply(self, name):
        while name not in self.replies:
            reply = json.loads(self.child.stdout.readline())
            self.replies[reply["id"]] = reply
        return self.replies[name]

    def __call__(self, do, **fields):
        return self.reply(self.send(do, **fields))["result"]

    def scan(self):
        return self("scan", session="s")["files"]

    def check(self, command):
        return self("check", command=command, timeout_s=60)

    def step(self, tool, text="", paths=(), error=False):
        return self("step", session="s", tool=tool, input=text, paths=paths, error=error)


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_", "STACKD_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path.resolve()))
    (tmp_path / ".gitconfig").write_text("[user]\nname = t\nemail = t@localhost\n")
    root = tmp_path.resolve() / "project"
    root.mkdir()
    files = {"a.txt": "one\n", "src/ü b.txt": "two\n", ".gitignore": "ignored*\n"}
    make_project(root, files, dict(os.environ))
    return Project(root)


@pytest.fixture(params=["git", "plain"])
def any_project(project, request):
    if request.param == "plain":
        project.sh("rm -rf .git")
    return project


@pytest.fixture
def start(project):
    with ExitStack() as children:

        def start(directory=project.root, env=None):
            process = Process(directory, env)
            children.enter_context(process.child)
            return process

        yield start
