import http.client
import itertools
import json
import os
import random
import resource
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from stackd.service import supervisor
from stackd.store.history import History
from tests.support.daemon import Daemon, wait_for
from tests.support.supervisor import write

# Imports once, and then forks a daemon for each line that it reads.
FORKER = """
import os, sys
from stackd.service import daemon, logs, main, policies
policies.Policies()
for _ in sys.stdin:
    if not (pid := os.fork()):
        main.serve()
        os._exit(0)
    print(pid, flush=True)
    os.waitpid(pid, 0)
"""


def test_kill_9_at_100_random_moments_loses_and_repeats_nothing(unstarted):
    daemon, done = unstarted, threading.Event()
    acknowledged, cut_off = [], []

    def deliver(event):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            try:
                daemon.request("POST", "/v1/events", event)
                return acknowledged.append(event)
            except (FileNotFoundError, ConnectionRefusedError):
                time.sleep(0.005)
            except (OSError, http.client.HTTPException, json.JSONDecodeError):
                cut_off.append(event)
        raise TimeoutError

    def load(session):
        for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            if number % 10 == 0:
                args = {"title": f"{session} {number}", "successCriteria": "Done"}
                deliver(daemon.event("tool.called", session, name="stack_frame_plan", args=args))
            deliver(daemon.event("model.finished", session, tokens=1))

    def fork():
        print(file=forker.stdin, flush=True)
        return int(forker.stdout.readline())

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-c", FORKER], env=daemon.env, **pipes) as forker,
        ThreadPoolExecutor() as pool,
    ):
        pid = fork()
        loads = [pool.submit(load, session) for session in "abc"]
        try:
            for kill in range(100):
                if kill % 5:  # Every fifth dies while it is still starting.
                    wait_for(lambda seen=len(acknowledged): len(acknowledged) > seen)  # noqa: B008
                time.sleep(random.uniform(0, 0.02))
                os.kill(pid, signal.SIGKILL)
                pid = fork()
            done.set()
            for finished in loads:
                finished.result()
        finally:
            done.set()
            os.kill(pid, signal.SIGKILL)

    assert len(cut_off) >= 50, "the kills must fall on requests"
    with daemon.history() as history:
        recorded = [event.id for event, _ in history.events(str(daemon.project))]
        assert sorted(recorded) == sorted(event["id"] for event in acknowledged)
        project = history.project(str(daemon.project))
        planned = [f.title for f in project.tree.frames.values() if f.status == "planned"]
        assert sorted(planned) == sorted(e["args"]["title"] for e in acknowledged if "args" in e)
        spent = sum(project.sessions[session].total.tokens for session in "abc")
        assert spent == sum(event.get("tokens", 0) for event in acknowledged)


def doctors_problems(daemon, **options):
    done = daemon.stackd("doctor", "--json", check=False, **options)
    findings = json.loads(done.stdout)["findings"]
    assert done.returncode == 1
    return {each["check"]: each["text"] for each in findings if each["status"] == "problem"}


def test_doctor_notices_a_full_disk_with_no_daemon_to_tell_it(unstarted):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    # Python would leave cut-off bytecode in the checkout, on which later imports fail.
    env = unstarted.env | {"PYTHONDONTWRITEBYTECODE": "1"}
    assert "cannot be written" in doctors_problems(unstarted, preexec_fn=no_room, env=env)["store"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a running process")
def test_a_disk_that_takes_no_more_gives_503_and_loses_nothing(daemon):
    daemon.send("model.finished", tokens=1)
    event, unlimited = daemon.event("model.finished", tokens=10), resource.RLIM_INFINITY
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1, unlimited))
    for _ in range(3):
        status, answer = daemon.ask("POST", "/v1/events", event)
        assert status == 503 and "cannot write" in answer["error"]
    assert len(daemon.request("GET", "/v1/sessions")) == 1
    assert "cannot write" in doctors_problems(daemon)["daemon"]
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert daemon.answers()["writable"]
    daemon.request("POST", "/v1/events", event)
    with daemon.history() as history:
        assert history.project(str(daemon.project)).sessions["s1"].total.tokens == 11


def test_a_read_only_project_is_supervised_without_its_mirror(unstarted):
    daemon = unstarted
    daemon.project.chmod(0o500)
    # Root ignores a folder's mode unless it gives that power up.
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    daemon.start([*bound, sys.executable, "-m", "stackd", "serve"])
    daemon.send("session.opened", env={"STACK_AUTONOMY_LEVEL": "auto"})
    daemon.send("user.message", text="Build a parser")
    daemon.call("stack_frame_push", title="Parse", successCriteria="It parses")
    reply = daemon.send("turn.ended", turn="t1", text="I began.")
    assert reply["order"]["do"] == "continue"
    assert any("Permission denied" in notice["text"] for notice in reply["notices"])
    assert "mirror" in daemon.answers()["problems"][0]


def test_case_30_no_secret_reaches_the_database_the_log_or_the_mirror(tmp_path):
    secret = "hunter2Zq81xKpw"
    url = f"postgres://admin:{secret}@db.example/app"
    with Daemon(tmp_path, policy=f'[notify]\ncommand = "tell {url}"\n') as daemon:
        env = {"STACK_AUTONOMY_LEVEL": "auto", "STACK_CHECK": f"psql {url}"}
        daemon.send("session.opened", title=url, env=env)
        daemon.send("user.message", text=f"Migrate {url}")
        daemon.call("stack_frame_push", title=f"Use {url}", successCriteria=f"PASSWORD={secret}")
        daemon.send("step.finished", tool="bash", input=f"psql {url}", output=url, exit=1)
        daemon.send("todos.updated", todos=[{"text": url, "status": "pending"}])
        daemon.send("turn.ended", turn="t1", text=f"Should I drop {url}, or keep it?")
        assert secret not in str(daemon.ask("POST", "/v1/events", daemon.event(url)))
        write(daemon.project / ".opencode/stack.toml", f'[limits]\nstalls = "{url}"\n')
        assert secret not in str(daemon.send("user.message", text="Keep it"))
        daemon.kill()
    written = [*daemon.state.iterdir(), *(daemon.project / ".opencode/stack").rglob("*")]
    contents = {file.name: file.read_bytes() for file in written if file.is_file()}
    assert b"db.example" in contents["stackd.db-wal"] and b"db.example" in contents["state.json"]
    assert "stalls" in daemon.log
    assert [name for name, content in contents.items() if secret.encode() in content] == []


def test_a_clock_that_jumps_back_keeps_the_order_of_sessions_and_events(local, monkeypatch):
    local.begin_work("before")
    earlier = supervisor.now_ms() - 10**10
    monkeypatch.setattr(supervisor, "now_ms", lambda: earlier)
    local.begin_work("after")
    assert [row.id for row in History(local.sql).sessions()] == ["after", "before"]
    assert local.stop("before").order.do == "continue"
