"""`stackd run` and `stackd demo`, as a script would use them."""

import json
import os
import signal
import subprocess
from threading import Event

import pytest

from stackd.host.headless.runner import all_of
from stackd.host.scripted import bash, error, say
from tests.support.host import alive, wait_for
from tests.support.work import EARLY_STOP, QUESTION, do_frame, plan, write

BOTH = pytest.mark.parametrize("version", [1, 2])


def run(host, steps, *args, **options):
    """The exit status, the JSON outcome and the script of one run."""
    script = host.model.script(steps)
    done = host.stackd("run", "--json", *args, check=False, **options)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout), script


@BOTH
def test_a_task_is_seen_through_all_its_checks_with_the_chosen_agent_and_model(make_host, version):
    agents = {"careful": {"mode": "primary", "prompt": "You are careful."}}
    host = make_host(version, level=None, config={"agent": agents})
    sly = "All done.\x1b]0;title\x07\x1b[2J\n     done  Forged."
    script = host.model.script([write("a"), sly, write("b"), "Now it is finished."])
    task = '-Make "a" and b'
    flags = ["--agent", "careful", "--model", "scripted/other", "--variant", "high"]
    checks = ["--check", "test -e a # the first", "--check", "ls b"]
    printed = host.stackd("run", *flags, *checks, "--", task).stdout

    assert script.requests[0].said[0] == task
    assert len(script.requests) == 4
    assert {(r.model, r.body["reasoning_effort"]) for r in script.requests} == {("other", "high")}
    assert "You are careful." in script.requests[-1].system[0]
    assert "\x1b" not in printed
    assert "\x07" not in printed
    margins = [line[:9].strip() for line in printed.splitlines() if "checking:" not in line]
    assert [margin for margin in margins if margin] == ["agent", "stackd", "agent", "done"]


@BOTH
def test_a_question_or_permission_ends_as_needs_you_and_the_session_can_go_on(make_host, version):
    host = make_host(version, config={"permission": {"bash": {"rm *": "ask"}}})
    inner = host.project / "sü b"
    inner.mkdir()
    status, asked, _ = run(host, [QUESTION, "I have no answer."], "Set up the store", cwd=inner)
    assert (status, asked["outcome"]) == (3, "needs_you")
    assert "Which database?" in asked["evidence"][0]

    steps = [bash(f"rm {host.project}/README.md"), "I could not remove it."]
    status, refused, _ = run(host, steps, "--session", asked["session"], "SQLite")
    assert (status, refused["session"]) == (3, asked["session"])
    assert "README.md" in refused["evidence"][0]
    assert (host.project / "README.md").exists()

    steps = ["It is finished.", write(f"{host.project}/db"), "It is finished."]
    status, done, script = run(host, steps, "--continue", "--check", "test -e db", "Keep it")
    assert (status, done["outcome"], done["session"]) == (0, "done", asked["session"])
    assert len(script.requests) == 3


def test_each_other_outcome_has_its_own_exit_status(make_host):
    host = make_host(2)
    talk = ["I am working on it."] * 9
    status, result, _ = run(host, talk, "Mend it", "--check", "echo it is broken; false")
    assert (status, result["outcome"]) == (4, "stuck")
    assert "it is broken" in json.dumps(result)

    status, result, _ = run(host, [error(401, "Invalid API key")], "Mend it")
    assert (status, result["outcome"]) == (1, "error")
    assert "Invalid API key" in json.dumps(result)

    host.stackd("stop")
    host.write_policy("[limits]\ncontinuations = 1\n")
    status, result, _ = run(host, [plan("a", "b"), EARLY_STOP, *do_frame("a"), *talk], "Mend it")
    assert (status, result["outcome"]) == (5, "limit")

    host.stackd("pause")
    status, result, _ = run(host, [plan("a"), EARLY_STOP], "--continue", "Mend it again")
    assert (status, result["outcome"]) == (6, "stopped")


def test_a_model_that_does_not_exist_is_an_error_and_no_hang(host):
    status, result, _ = run(host, [], "Mend it", "--model", "scripted/missing")
    assert (status, result["outcome"]) == (1, "error")
    assert "missing" in json.dumps(result)


@pytest.mark.parametrize(
    ("version", "during", "number"),
    [(1, "command", signal.SIGINT), (1, "check", signal.SIGTERM), (2, "check", signal.SIGINT)],
)
def test_an_interrupted_run_leaves_no_process_behind(make_host, version, during, number):
    host = make_host(version)
    pids = host.root / "tmp" / "pids"
    (host.project / "hang.sh").write_text(f"sleep 100 & echo $! $1 > {pids}; wait")
    hang = "sh hang.sh $PPID"
    host.model.script([bash(hang) if during == "command" else say("It is finished.")])
    process = host.spawn("stackd", "run", "Mend it", "--check", hang)
    sleeper_and_host = wait_for(lambda: pids.exists() and pids.read_text().split())
    os.killpg(process.pid, number)
    printed, errors = process.communicate(timeout=60)

    assert process.returncode == 128 + number
    assert "Interrupted" in printed
    assert errors == ""
    wait_for(lambda: not any(map(alive, sleeper_and_host)), "the processes to end", seconds=20)


@pytest.mark.parametrize("victim", ["stackd run", "OpenCode"])
def test_killing_one_of_the_two_ends_the_other(host, victim):
    pid = host.root / "tmp" / "pid"
    script = host.model.script([bash(f"echo $PPID > {pid}"), say("Never sent.", until=Event())])
    process = host.spawn("stackd", "run", "Mend it", "--check", "true")
    wait_for(lambda: len(script.requests) == 2)
    opencode = int(pid.read_text())
    os.kill(opencode if victim == "OpenCode" else process.pid, signal.SIGKILL)
    printed, _ = process.communicate(timeout=60)

    wait_for(lambda: not alive(opencode), "OpenCode to end", seconds=20)
    if victim == "OpenCode":
        assert process.returncode == 1
        assert "not shown to be done" in printed


def test_what_stands_in_the_way_is_named_before_any_work_starts(make_host):
    host = make_host(install=False)
    for args, env, status, words in [
        ([" "], {}, 2, "TASK is empty"),
        (["Mend it", "--model", "main"], {}, 2, "PROVIDER/MODEL"),
        (["Mend it", "--continue", "--session", "ses_1"], {}, 2, "not both"),
        (["Mend it", "--continue"], {}, 1, "no session"),
        (["Mend it", "--check", ""], {}, 1, "empty"),
        (["Mend it"], {"PATH": str(host.stackd_bin)}, 1, "no `opencode` on PATH"),
        (["Mend it"], {}, 1, "stackd install"),
    ]:
        done = host.stackd("run", *args, env=env, check=False)
        assert (done.returncode, words in done.stderr) == (status, True), done.stderr
        assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("commands", "passes"),
    [
        (["true", "true"], True),
        (["false", "true"], False),
        (["false", "false || true"], False),
        (["exit 0", "false"], False),
        (["true # a comment", "false"], False),
        (["(true)", "cat <<END\ntext\nEND"], True),
    ],
)
def test_several_checks_pass_only_if_each_does(commands, passes):
    assert (subprocess.run(["sh", "-c", all_of(commands)]).returncode == 0) is passes


def test_the_demo_is_seen_through_and_leaves_nothing_behind(make_host):
    host = make_host(install=False, level=None)
    before = set(host.home.rglob("*"))
    printed = host.stackd("demo").stdout

    assert "scripted" in printed
    assert printed.count("continue: ") == 2
    assert "FAILED is_leap(1900)" in printed
    assert "\n     done  " in printed
    assert not list((host.root / "tmp").glob("stackd-demo-*"))
    assert not [path for path in set(host.home.rglob("*")) - before if "stackd" in path.name]
