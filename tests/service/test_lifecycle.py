import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import stackd
from tests.support.daemon import STACKD, Daemon, wait_for


def start(daemon, **options):
    return json.loads(daemon.stackd("start", **options).stdout)


def start_together(daemon, environments):
    starters = [
        subprocess.Popen([*STACKD, "start"], env=env, cwd=daemon.project, stdout=subprocess.PIPE)
        for env in environments
    ]
    return [json.loads(starter.communicate(timeout=120)[0]) for starter in starters]


def older_install(daemon):
    """The environment in which `stackd` is this code under version 0.0.9."""
    source, package = Path(stackd.__file__).parent, daemon.home / "older" / "stackd"
    package.mkdir(parents=True)
    for part in source.iterdir():
        if part.name not in ("__init__.py", "__pycache__"):
            (package / part.name).symlink_to(part)
    (package / "__init__.py").write_text('__version__ = "0.0.9"\n')
    (package.parent / "models").symlink_to(source.parent / "models")
    return daemon.env | {"PYTHONPATH": str(package.parent)}


def test_status_and_stop_start_and_create_nothing(unstarted):
    assert json.loads(unstarted.stackd("status", "--json").stdout)["pid"] is None
    assert "not running" in unstarted.stackd("status").stdout
    assert "not running" in unstarted.stackd("stop").stdout
    assert list(unstarted.home.iterdir()) == [unstarted.project]


def test_heavy_packages_are_imported_only_where_needed(daemon):
    done = daemon.stackd("status", env=daemon.env | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "stackd.client" in done.stderr
    assert not any(name in done.stderr for name in ("pydantic", "aiohttp", "rich", "asyncio"))
    code = "import sys, stackd.service.daemon; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "numpy", "tiktoken", "aiomqtt", "rich"} & set(loaded)


def test_twenty_starters_give_one_daemon_that_keeps_nothing_of_its_host(unstarted):
    env = unstarted.env | {"STACK_AUTONOMY_LEVEL": "auto"}
    (pid,) = {found["pid"] for found in start_together(unstarted, [env] * 20)}
    assert unstarted.log.count("listens on") == 1
    assert os.getsid(pid) == pid
    if sys.platform == "linux":
        assert Path(f"/proc/{pid}/cwd").readlink() == Path("/")
        assert b"STACK_" not in Path(f"/proc/{pid}/environ").read_bytes()
    assert str(pid) in unstarted.stackd("serve", check=False).stderr
    path = unstarted.socket
    assert str(pid) in unstarted.stackd("stop").stdout
    assert not path.exists()


def test_case_34_only_the_newer_install_replaces_the_daemon_and_only_once(unstarted):
    old, new = older_install(unstarted), unstarted.env
    assert start(unstarted, env=old)["version"] == "0.0.9"
    found = start_together(unstarted, [old, new] * 4)
    assert {f["version"] for f in found[1::2]} == {stackd.__version__}
    assert start(unstarted, env=old) == found[1]
    assert unstarted.log.count("listens on") == 2


def test_a_stale_socket_is_replaced(daemon):
    daemon.kill()
    assert daemon.socket.exists()
    assert json.loads(daemon.stackd("status", "--json").stdout)["pid"] is None
    assert start(daemon)["pid"] == daemon.answers()["pid"]


def test_a_daemon_that_has_lost_its_socket_is_replaced(daemon):
    daemon.socket.unlink()
    assert start(daemon)["pid"] != daemon.process.pid
    assert daemon.process.wait(30) == 0


def test_a_frozen_daemon_can_be_stopped(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    daemon.stackd("stop")
    assert daemon.process.wait(30) == 0


def test_a_pid_from_another_machine_is_never_signalled(daemon):
    (daemon.state / "daemon.lock").write_text(f"{daemon.process.pid} another-machine")
    assert "XDG_STATE_HOME" in daemon.stackd("stop", check=False).stderr
    assert daemon.answers()


def test_a_daemon_whose_state_folder_is_deleted_exits(daemon):
    shutil.rmtree(daemon.state)
    assert daemon.process.wait(30) == 0


def test_a_home_too_long_for_a_socket_with_no_runtime_folder(tmp_path):
    with Daemon(tmp_path / ("long é " * 20)) as daemon:
        path = daemon.socket
        assert len(bytes(path)) <= 104
        assert path.parent.stat().st_mode & 0o777 == 0o700
        assert json.loads(daemon.stackd("status", "--json").stdout)["pid"] == daemon.process.pid
    path.parent.rmdir()


def test_two_homes_that_share_a_runtime_folder_do_not_take_each_others_socket(tmp_path_factory):
    root = tmp_path_factory.mktemp("r")
    env = {"XDG_RUNTIME_DIR": root}
    with Daemon(root / "a", env) as first, Daemon(root / "b", env) as second:
        assert first.answers()["pid"] == first.process.pid
        assert second.answers()["pid"] == second.process.pid


@pytest.mark.parametrize("how", ["signal", "route"])
def test_stopping_answers_the_request_that_has_begun_and_writes_the_mirror(daemon, how):
    def refuses():
        # A whole request that came just as it stopped listening would wait until it has gone.
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(daemon.socket)) != 0

    args = {"title": "Drained", "successCriteria": "Kept"}
    body = json.dumps(daemon.event("tool.called", name="stack_frame_push", args=args)).encode()
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(daemon.socket))
        connection.sendall(b"POST /v1/events HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % len(body))
        assert daemon.answers()
        daemon.process.terminate() if how == "signal" else daemon.request("POST", "/v1/stop")
        wait_for(refuses)
        connection.sendall(body)
        assert b" 200 " in connection.recv(100)
    assert daemon.process.wait(30) == 0
    assert "Drained" in (daemon.project / ".opencode/stack/state.json").read_text()


def test_start_says_why_the_daemon_did_not_start(unstarted):
    unstarted.state.mkdir(parents=True)
    newer = sqlite3.connect(unstarted.state / "stackd.db")
    newer.execute("PRAGMA user_version = 99")
    newer.close()
    done = unstarted.stackd("start", check=False)
    assert done.returncode == 1
    assert "newer stackd" in done.stderr and "Traceback" not in done.stderr
