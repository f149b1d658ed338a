"""A real host, with stackd installed, in a throw-away home. Only the model is scripted.

def test_something(host):
    script = host.model.script([bash("touch made"), "Made it."])
    host.run("Make a file", env={"STACK_CHECK": "test -f made"})
    assert host.decisions()[-1]["outcome"] == "done"
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from stackd import paths
from stackd.host import named, sandbox
from stackd.host.codex import rehearsal as codex
from stackd.host.opencode import rehearsal
from stackd.host.scripted import ScriptedModel
from stackd.store.history import History
from stackd.views import sessions
from tests.support.codex import approve

REPO = Path(__file__).parents[2]
DEADLINE = 120
# For each version: the host's name, its folder in tests/hosts, and its plain headless command.
VERSIONS = {
    1: ("opencode", "v1", "opencode run"),
    2: ("opencode", "v2", "opencode run --standalone --auto"),
    "claude": ("claude", "claude", "claude -p --output-format stream-json --verbose"),
    "codex": ("codex", "codex", "codex exec --json"),
    "codex-code": ("codex", "codex", "codex exec --json"),
}
# For cases that no host's own ways decide.
QUICKEST = "claude"
_TAKE_A_HOST = ("install", "uninstall", "run", "demo")


def long(*values):
    """Parameters that repeat a case, for which the usual run has no time."""
    return [pytest.param(value, marks=pytest.mark.long) for value in values]


def binary_folder(version):
    name, place, _ = VERSIONS[version]
    folder = REPO / "tests" / "hosts" / place / "node_modules" / ".bin"
    assert (folder / name).exists(), f"{folder / name} is missing: run scripts/test"
    return folder


def wait_for(condition, what="the condition", seconds=60):
    """Poll until `condition()` is true, and return what it gave."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, f"Gave up waiting for {what}"
        # A benchmark needs a prompt answer. The tests' workers need the CPU that polling takes.
        time.sleep(min(0.02 + waited / 4, 0.3) if Host.quick else 0.01)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


class Host:
    """`version` is one of VERSIONS. `config` is laid over OpenCode's configuration, and `env` over
    the environment.

    `policy` is the text of the user's policy file. `stackd_bin` is the folder of another install.
    """

    quick = False
    """Set for the tests. A benchmark times the host as people run it."""

    def __init__(
        self,
        version=1,
        wire="openai",
        *,
        level="auto",
        files=None,
        config=None,
        env=None,
        policy=None,
        install=True,
        stackd_bin=None,
    ):
        self.version, self.name = version, VERSIONS[version][0]
        self._cleanup = ExitStack()
        # Not pytest's tmp_path, which is too long to hold a socket.
        folder = tempfile.TemporaryDirectory(prefix="stackd-", ignore_cleanup_errors=True)
        self.root = Path(self._cleanup.enter_context(folder)).resolve()
        self.home, self.project = self.root / "home", self.root / "project"
        self.database = self.home / ".local" / "state" / "stackd" / "stackd.db"
        self.model = self._cleanup.enter_context(ScriptedModel())
        self.config = rehearsal.config(self.model.url, wire) | (config or {})
        self.stackd_bin = stackd_bin or Path(sys.executable).parent
        path = os.pathsep.join(
            [str(binary_folder(version)), str(self.stackd_bin), os.environ["PATH"]]
        )
        self.env = sandbox.environment(self.root, path) | self._rehearse() | (env or {})
        self.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # Checks start three times as fast.
        if level:
            self.env.setdefault("STACK_AUTONOMY_LEVEL", level)
        self._cleanup.callback(self._stop_daemon)
        sandbox.make_project(self.project, files or {"README.md": "A project.\n"}, self.env)
        if policy:
            self.write_policy(policy)
        if install:
            self.stackd("install", "--offline")
        if install and self.name == "codex":
            approve(self)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def _rehearse(self):
        if self.name == "opencode":
            return rehearsal.offline(self.home) | (self._quick_start() if self.quick else {})
        if self.version == "codex":
            codex.prepare(self.home, self.model.url, codex.PLAIN_MODEL)
            return {}
        return named(self.name).rehearse(self.home, self.model.url)

    def _quick_start(self):
        """Spare OpenCode two fifths of its work, none of which touches stackd."""
        catalog = self.root / "models.json"
        catalog.write_text("{}")
        return {
            # Else it goes through its whole catalog of real models, for every project.
            "OPENCODE_MODELS_PATH": str(catalog),
            # Compiling code that runs for a few seconds costs more than it saves.
            "BUN_JSC_thresholdForJITAfterWarmUp": "3000",
            "BUN_JSC_thresholdForOptimizeAfterWarmUp": "20000",
            "BUN_JSC_useFTLJIT": "0",
            "BUN_GC_TIMER_DISABLE": "1",
        }

    def write_policy(self, text):
        file = self.home / ".config" / "stackd" / "policy.toml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def new_project(self, name, files=None):
        """Another git project in the same home, for cases that share one server."""
        folder = self.root / name
        sandbox.make_project(folder, files or {"README.md": "A project.\n"}, self.env)
        return folder

    def environment(self, env=None, cwd=None):
        """A value of None in `env` takes that variable away."""
        own = {"PWD": str(cwd or self.project)}
        if self.name == "opencode":
            own["OPENCODE_CONFIG_CONTENT"] = json.dumps(self.config)
        return {k: v for k, v in (self.env | own | (env or {})).items() if v is not None}

    def spawn(self, *command, env=None, cwd=None, **options):
        """Start a process in this environment. Its group is ended when the host is closed."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [str(word) for word in command],
            env=self.environment(env, cwd),
            cwd=cwd or self.project,
            text=True,
            start_new_session=True,
            **pipes | options,
        )
        self._cleanup.callback(_end, process)
        return process

    def execute(self, *command, check=True, timeout=DEADLINE, **options):
        process = self.spawn(*command, **options)
        out, err = process.communicate(timeout=timeout)
        assert not check or process.returncode == 0, f"{command}: {process.returncode}\n{out}{err}"
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def run_command(self, *args):
        return [*VERSIONS[self.version][2].split(), *args]

    def run(self, *args, **options):
        """The plain headless host, to its end. It must exit with 0 unless `check=False`."""
        return self.execute(*self.run_command(*args), **options)

    def serve(self, **options):
        """`opencode serve` on OpenCode 1."""
        from tests.support.server import Server

        return Server(self, **options)

    def stackd(self, *args, **options):
        return self.execute(*self.stackd_command(*args), **options)

    def stackd_command(self, *args):
        """With `--host`, for the commands that would otherwise take OpenCode."""
        if self.name != "opencode" and args[0] in _TAKE_A_HOST and "--host" not in args:
            args = (args[0], "--host", self.name, *args[1:])
        return [self.stackd_bin / "stackd", *args]

    def json(self, *args, **options):
        return json.loads(self.stackd(*args, "--json", **options).stdout)

    def decisions(self, session=None, cwd=None):
        """What `stackd why --all --json` prints, of that session or of the project's latest."""
        project = str(paths.project_root(cwd or self.project))
        with History.open(self.database) as history:
            found = session or sessions.find(history, project, None)
            decisions = history.decisions(project, found) if found else []
        return [decision.model_dump() for decision in decisions]

    def daemon_pid(self):
        return self.json("status", check=False)["pid"]

    def _stop_daemon(self):
        if not self.database.parent.exists():
            return
        if pid := self.daemon_pid():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


def _end(process):
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    for pipe in (process.stdin, process.stdout, process.stderr):
        if pipe:
            pipe.close()
