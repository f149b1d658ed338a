"""The units and the daemon's side of systemd's protocols. Only `systemctl` is a stand-in."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from stackd import paths
from stackd.assets import ASSETS
from stackd.service import systemd
from tests.service.test_lifecycle import older_install, start
from tests.support.daemon import STACKD, Connection, wait_for
from tests.support.supervisor import move_home, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")


@pytest.fixture
def runtime():
    with tempfile.TemporaryDirectory() as short:
        yield Path(short)


def systemctl(home, status):
    """A PATH whose `systemctl` only notes its arguments, and the file that it notes them in."""
    script, calls = home / "bin" / "systemctl", home / "calls"
    write(script, f'#!/bin/sh\necho "$@" >> "{calls}"\nexit {status}\n')
    script.chmod(0o700)
    return f"{script.parent}:{os.environ['PATH']}", calls


def verify(folder, runtime):
    units = [folder / "stackd.socket", folder / "stackd.service"]
    env = {"PATH": os.environ["PATH"], "HOME": str(runtime), "XDG_RUNTIME_DIR": str(runtime)}
    done = subprocess.run(
        ["systemd-analyze", "--user", "verify", *units], env=env, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def activate(daemon, path, env, **options):
    passed = [f"--setenv={name}={value}" for name, value in env.items()]
    command = ["systemd-socket-activate", "-l", path, *passed, *STACKD, "serve"]
    daemon.process = subprocess.Popen(command, env=env, cwd=daemon.project, **options)
    wait_for(path.exists)


def first_answer(path):
    def ask():
        connection = Connection(path)
        try:
            return connection.ask("GET", "/v1/status")[1]
        except ConnectionRefusedError:
            return None
        finally:
            connection.close()

    return wait_for(ask)


def test_the_shipped_units_verify(runtime):
    verify(ASSETS / "systemd", runtime)


def test_install_writes_units_that_verify_and_uninstall_removes_them(
    tmp_path, runtime, monkeypatch
):
    move_home(monkeypatch, tmp_path)
    path, calls = systemctl(tmp_path, 0)
    python = tmp_path / "100% my env" / "python"
    python.parent.mkdir()
    python.symlink_to(sys.executable)
    monkeypatch.setenv("PATH", path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / 'odd "state'))
    monkeypatch.setattr(sys, "executable", str(python))
    assert "systemd now runs" in systemd.install()[-1]
    assert "--user enable stackd.socket" in calls.read_text()
    folder = paths.config_home() / "systemd" / "user"
    # By full path, for a manager that does not have this shell's XDG_CONFIG_HOME.
    assert f"link --force {folder}/stackd.socket {folder}/stackd.service" in calls.read_text()
    assert 'odd \\"state' in (folder / "stackd.service").read_text()
    verify(folder, runtime)
    assert len(systemd.uninstall()) == 2
    assert list(folder.iterdir()) == systemd.uninstall() == []


def test_with_no_user_manager_install_says_what_to_run(tmp_path, monkeypatch):
    move_home(monkeypatch, tmp_path)
    monkeypatch.setenv("PATH", systemctl(tmp_path, 1)[0])
    assert "enable --now stackd.socket" in systemd.install()[-1]


def test_socket_activation_with_notify_watchdog_and_journal(daemon, runtime):
    by_hand, path = daemon.process, runtime / "stackd.sock"
    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager,
        (runtime / "journal").open("w") as journal,
    ):
        manager.bind(str(runtime / "notify"))
        manager.settimeout(30)
        stream = os.fstat(journal.fileno())
        env = daemon.env | {
            "NOTIFY_SOCKET": str(runtime / "notify"),
            "WATCHDOG_USEC": "400000",
            "JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}",
        }
        try:
            activate(daemon, path, env, stderr=journal)
            status = first_answer(path)
            assert by_hand.wait(30) == 0
        finally:
            by_hand.kill()
        assert status["systemd"] and daemon.socket == path
        assert [manager.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        daemon.process.terminate()
        wait_for(lambda: manager.recv(99) == b"STOPPING=1")
        assert daemon.process.wait(30) == 0
    assert path.exists(), "the socket is systemd's to remove"
    assert "<6>stackd " in (runtime / "journal").read_text()


def test_status_does_not_activate_the_socket(unstarted, runtime):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(runtime / "stackd.sock"))
        listener.listen()
        listener.setblocking(False)
        write(unstarted.state / "socket-path", str(runtime / "stackd.sock"))
        assert json.loads(unstarted.stackd("status", "--json").stdout)["pid"] is None
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_case_34_a_daemon_of_systemds_is_replaced_through_systemd_and_once(unstarted, runtime):
    activate(unstarted, runtime / "stackd.sock", older_install(unstarted))
    first_answer(runtime / "stackd.sock")
    path, calls = systemctl(unstarted.home, 0)
    for _ in range(3):
        assert start(unstarted, env=unstarted.env | {"PATH": path})["pid"] == unstarted.process.pid
    assert calls.read_text() == "--user restart stackd.service\n"
