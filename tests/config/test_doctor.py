import json
import os
import signal

import pytest
from click.testing import CliRunner

from stackd import client, paths
from stackd.assets import ASSETS
from stackd.cli import main
from stackd.host.opencode import install, places
from tests.support import vocabulary
from tests.support.broker import Broker
from tests.support.daemon import Daemon

SYSTEM_PATH = os.environ["PATH"]


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch, project):
    """An empty PATH, because asking the real OpenCode for its version takes a second."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "bin"


def doctor(*args):
    return CliRunner().invoke(main, ["doctor", *args], catch_exceptions=False)


def troubles(check):
    findings = json.loads(doctor("--json").stdout)["findings"]
    assert all(bool(finding["fix"]) == (finding["status"] != "ok") for finding in findings)
    found = [f for f in findings if f["check"] == check and f["status"] != "ok"]
    return "\n".join(f"{f['status']}: {f['text']} {f['fix']}" for f in found)


@pytest.mark.parametrize("major", [1, 2])
def test_a_whole_install_is_healthy(monkeypatch, major):
    hosts = ASSETS / f"tests/hosts/v{major}/node_modules/.bin"
    monkeypatch.setenv("PATH", f"{hosts}:{SYSTEM_PATH}")
    install.write(places.user_folder())
    vocabulary.build(paths.vocabulary_dir())
    result = doctor()
    assert result.exit_code == 0
    assert {line.split()[0] for line in result.stdout.splitlines()} == {"ok"}
    assert f"OpenCode {major}." in result.stdout


def test_a_bare_machine_is_told_what_to_do_and_nothing_is_started():
    assert doctor().exit_code == 1
    assert "npm install" in troubles("host")
    assert "stackd install" in troubles("plugin")
    assert "estimated" in troubles("vocabulary")
    assert not paths.state_dir().exists()


@pytest.mark.parametrize(
    ("answer", "said"),
    [("2.1.0", "install -g @opencode/cli"), ("3.0.0", "Upgrade stackd"), ("", "no version")],
)
def test_a_host_of_another_version(programs, answer, said):
    (programs / "opencode").write_text(f"#!/bin/sh\necho {answer}\n")
    (programs / "opencode").chmod(0o700)
    assert said in troubles("host")


def test_a_plugin_that_is_not_current(project):
    install.write(project / ".opencode")
    (project / ".opencode/stackd-plugin/index.ts").write_text("// older")
    assert "stackd install --project" in troubles("plugin")


def test_policy_troubles(project, monkeypatch):
    monkeypatch.setenv("STACK_POP_THRESHOLD", "high")
    paths.project_policy(project).write_text('autonomy.level = "auto"')
    paths.user_policy().write_text('models.last_words = "absent.json"')
    for words in ("stackd trust", "STACK_POP_THRESHOLD", "absent.json"):
        assert words in troubles("policy")
    paths.user_policy().write_text("limits.coast = 1")
    assert troubles("policy").startswith("problem")


def test_a_daemon_that_answers_and_one_that_is_frozen(home, monkeypatch):
    with Daemon(home) as daemon:
        assert f"pid {daemon.process.pid}" in doctor().stdout
        paths.user_policy().write_text("limits.coast = 1")
        assert doctor().stdout.count("limits.coast") == 1
        daemon.process.send_signal(signal.SIGSTOP)
        monkeypatch.setattr("stackd.client.status._SECONDS", 0.1)
        assert "stackd stop" in troubles("daemon")
        assert client.running() == daemon.process.pid


def test_a_corrupt_database_is_reported_and_left_as_it_is():
    paths.private_dir(paths.state_dir())
    paths.database().write_text("no database" * 100)
    assert "stackd.db" in troubles("store")
    assert paths.database().read_text() == "no database" * 100


def test_the_broker_is_tried(tmp_path):
    broker = Broker(tmp_path)
    paths.user_policy().write_text(f'fleet.broker = "{broker.url}"')
    assert f"{broker.url} cannot be reached" in troubles("broker")
    with broker:
        assert troubles("broker") == ""


def test_a_daemon_that_is_not_connected_to_its_broker(home, tmp_path):
    policy = f'[fleet]\nbroker = "{Broker(tmp_path).url}"\npassword_file = "absent"'
    with Daemon(home, policy=policy):
        assert "not connected to the broker" in troubles("daemon")


def test_rival_plugins(project):
    (project / "opencode.json").write_text('{"plugin": ["oh-my-opencode@3", "goalkeeper"]}')
    (project / ".opencode/plugin").mkdir()
    (project / ".opencode/plugin/ralph-loop.ts").touch()
    (project / ".opencode/plugin/stack.ts").write_text("stack_frame_push stack_frame_pop")
    old, listed, local = troubles("rivals").splitlines()
    assert old.startswith("problem")
    assert "stack.ts" in old
    assert "oh-my-opencode@3" in listed
    assert "ralph-loop.ts" in local


def test_with_no_fleet_it_says_that_no_broker_is_set():
    assert "No broker is set" in doctor().stdout
