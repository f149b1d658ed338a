"""`stackd run`, as a script would use it."""

import json
import os
import re
import shlex
import signal

import pytest

from stackd.host.scripted import bash, call, error, say, together
from tests.support.host import QUICKEST, alive, binary_folder, long, wait_for
from tests.support.work import EARLY_STOP, QUESTION, config_file, plan, write

BOTH = pytest.mark.parametrize("version", [1, *long(2)])


def run(host, steps, *args, **options):
    """The exit status, the JSON outcome and the script of one run."""
    script = host.model.script(steps)
    done = host.stackd("run", "--json", *args, check=False, **options)
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)
    assert result["exit_status"] == done.returncode
    return done.returncode, result, script


def stored(host, result, **options):
    """The outcome that `status` and `watch` show, and its reason."""
    last = [d for d in host.decisions(result["session"], **options) if d["outcome"]][-1]
    return last["outcome"], last["reason"]


def results(check):
    return [(check[when] or {}).get("status") for when in ("start", "end")]


@pytest.mark.parametrize("version", [1, 2])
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
    work = [line for line in printed.splitlines() if not re.search("checking:|the start:", line)]
    margins = [margin for line in work if (margin := line[:9].strip())]
    assert margins == ["agent", "stackd", "agent", "done"]
    assert "`ls b`: red at the start, green at the end" in printed
    [root] = host.json("tree")
    assert (root["status"], root["verified"], len(root["proofs"])) == ("completed", True, 2)


@BOTH
def test_a_question_ends_the_run_unless_the_work_is_proven_and_a_refusal_does_not(
    make_host, version
):
    host = make_host(version, config={"permission": {"external_directory": "ask"}})
    inner = host.project / "sü b"
    inner.mkdir()
    (inner / "db").touch()
    steps = [QUESTION, "I will guess."]
    status, asked, script = run(host, steps, "Set up the store", "--check", "ls db", cwd=inner)
    assert (status, len(script.requests)) == (3, 1)
    assert asked["question"] == "Which database?\n- Postgres\n- SQLite"
    assert stored(host, asked) == ("needs_you", "unanswered")

    outside = [host.home / "notes", host.root / "tmp" / "notes"]
    reads = together(*(call("read", filePath=str(file)) for file in outside))
    steps = [reads, "It is finished.", write(f"{host.project}/db"), QUESTION, "It is finished."]
    status, done, script = run(host, steps, "--continue", "SQLite")
    assert (status, done["proof"], done["session"]) == (0, "proven", asked["session"])
    assert "Nobody is there" in script.requests[1].last
    assert str(host.project) in script.requests[2].last, "the agent is told where the check runs"
    assert [any(str(f.parent) in line for line in done["refused"]) for f in outside] == [True] * 2
    assert set(done["refused"]) <= set(done["evidence"])
    assert done["question"] == asked["question"]


def test_work_without_a_check_needs_the_person_after_a_refusal(make_host):
    host = make_host(2, config={"permission": {"bash": {"rm *": "ask"}}})
    task = host.root / "task.md"
    task.write_text("Tidy up\n\n- für `$HOME`\n", encoding="utf-8-sig", newline="\r\n")
    with task.open() as stdin:
        status, result, script = run(host, [bash("rm README.md"), "Finished."], "-", stdin=stdin)

    assert script.requests[0].said[0] == "Tidy up\n\n- für `$HOME`"
    assert (status, len(script.requests)) == (3, 2)
    assert "README.md" in result["evidence"][0]
    assert (host.project / "README.md").exists()
    assert stored(host, result) == ("needs_you", "unanswered")


def test_the_hint_goes_on_with_the_task_and_its_checks_under_fresh_limits(make_host):
    host = make_host(QUICKEST)
    host.model.script(["I am working on it."] * 9)
    check = "echo b.py is missing; test -f b.py"
    stuck = host.stackd("run", "Write b.py", "--check", check, "--max-cost", "3", check=False)
    assert stuck.returncode == 4
    hint = shlex.split(stuck.stdout.rpartition("To go on: stackd run")[2])
    assert hint[2:] == ["MESSAGE", "--host", QUICKEST, "--max-cost", "3"]
    hint[2] = "try a simpler way"

    status, result, script = run(host, ["It is finished.", write("b.py"), "Finished."], *hint)
    assert "b.py is missing" in script.requests[1].last
    assert (status, result["proof"], result["continuations"]) == (0, "proven", 1)
    assert [results(check) for check in result["checks"]] == [["failed", "passed"]]
    assert result["changed_files"] == ["b.py"]
    assert result["tokens"] > 0


def test_each_other_outcome_has_its_own_exit_status(make_host):
    host = make_host(QUICKEST)
    steps = ["I cannot do this. It is impossible without the vendor's library, so I give up."]
    status, result, _ = run(host, steps, "Mend it", "--check", "true")
    assert (status, result["reason"]) == (4, "gave_up")

    status, result, _ = run(host, [error(401, "Invalid API key")], "Mend it")
    assert (status, result["outcome"]) == (1, "error")
    assert "Invalid API key" in json.dumps(result)

    costly = [bash(f"touch test_{n}.py").but(input_tokens=2000) for n in range(6)]
    status, result, _ = run(host, costly, "Mend it", "--max-tokens", "5000")
    assert (status, result["outcome"], result["tokens"]) == (5, "limit", 6030)
    assert result["changed_files"] == result["changed_tests"] == [f"test_{n}.py" for n in range(3)]

    host.stackd("pause")
    status, result, _ = run(host, [plan("a"), EARLY_STOP], "--continue", "Mend it again")
    assert (status, result["outcome"]) == (6, "stopped")


@BOTH
def test_the_time_limit_ends_a_run_whose_provider_asks_for_a_days_wait(make_host, version):
    host = make_host(version, policy="[notify]\ncommand = 'echo $STACKD_OUTCOME >> ~/notified'")
    steps = [error(429, "Slow down", retry_after=86400)]
    status, result, _ = run(host, steps, "Mend it", "--max-minutes", "0.15")
    assert status == 5
    assert "Slow down" in result["summary"]
    assert "24 hours" in result["summary"]
    assert stored(host, result) == ("limit", "limit")
    assert (host.home / "notified").read_text() == "limit\n"


@pytest.mark.long
def test_the_time_limit_ends_a_run_whose_provider_hangs(make_host):
    host = make_host(QUICKEST)
    steps = [say("I am about to", hang=True)]
    status, result, script = run(host, steps, "Mend it", "--max-minutes", "0.1")
    assert (status, len(script.requests)) == (5, 1)
    assert stored(host, result) == ("limit", "limit")


def test_a_daemon_that_has_lost_the_check_gives_no_exit_status_0_over_its_failure(make_host):
    host = make_host(QUICKEST)

    def lose(_request):
        host.stackd("stop")
        for file in host.database.parent.glob("stackd.db*"):
            file.unlink()
        return write("wrong.py")

    steps = [write("a.py"), lose, *["All done."] * 9]
    status, result, _ = run(host, steps, "Write b.py", "--check", "test -f b.py")
    assert (status, result["proof"]) == (4, None)
    assert [results(check) for check in result["checks"]] == [["failed", "failed"]]

    # Behind a wrapper that cleans the environment, the daemon never hears of the check.
    wrapper, real = host.root / host.name, binary_folder(QUICKEST) / host.name
    wrapper.write_text(f'#!/bin/sh\nunset STACKD_RUN\nexec {real} "$@"\n')
    wrapper.chmod(0o755)
    env = {"PATH": f"{host.root}:{host.env['PATH']}"}
    steps = [write("c.py"), "All done."]
    status, result, _ = run(host, steps, "Write b.py", "--check", "test -f b.py", env=env)
    assert "done" in [decision["outcome"] for decision in host.decisions()]
    assert (status, result["reason"], result["proof"]) == (1, "unproven", None)
    assert stored(host, result) == ("error", "unproven")


def test_a_trusted_check_binds_in_a_worktree_though_the_agent_changes_nothing(make_host):
    host = make_host(QUICKEST)
    policy = '[checks]\ncommands = ["test -f made"]\n'
    project = host.new_project("trusted", {".opencode/stack.toml": policy})
    host.stackd("trust", "--yes", cwd=project)
    tree = host.root / "tree"
    host.execute("git", "worktree", "add", tree, cwd=project)
    config_file(tree, "stack.toml", policy)
    steps = ["It is finished.", write("made"), "It is finished."]
    status, result, _ = run(host, steps, "Make it", cwd=tree)

    assert (status, result["proof"], result["continuations"]) == (0, "proven", 1)


def test_a_falling_count_outside_the_files_is_progress_and_a_chance_failure_is_flaky(make_host):
    host = make_host(QUICKEST)
    rows, luck = host.root / "rows", host.root / "luck"
    rows.touch()
    count = f'(left=$((5 - $(wc -l < {rows}))); echo "$left left"; test $left = 0) | tail'
    flaky = f"test $(wc -l < {rows}) = 5 && {{ test -e {luck} || ! touch {luck}; }}"
    steps = [bash(f"echo row >> {rows}"), "It is finished."] * 5 + ["Nothing is wrong. Done."] * 3
    status, result, _ = run(host, steps, "Add five rows", "--check", count, "--check", flaky)

    assert (status, result["proof"]) == (0, "proven")
    assert [check["flaky"] for check in result["checks"]] == [False, True]


def test_a_model_that_does_not_exist_is_an_error_and_no_hang(host):
    status, result, _ = run(host, [], "Mend it", "--model", "scripted/missing")
    assert (status, result["outcome"]) == (1, "error")
    assert "missing" in json.dumps(result)


@pytest.mark.parametrize(
    ("version", "during", "number"),
    [
        (1, "command", signal.SIGINT),
        pytest.param(1, "check", signal.SIGTERM, marks=pytest.mark.long),
        (2, "check", signal.SIGINT),
    ],
)
def test_an_interrupted_run_leaves_no_process_behind(make_host, version, during, number):
    host = make_host(version, policy="[checks]\nbaseline = false\n")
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
    assert [d["reason"] for d in host.decisions() if d["outcome"]] == ["interrupted"]
    wait_for(lambda: not any(map(alive, sleeper_and_host)), "the processes to end", seconds=20)


@pytest.mark.long
def test_a_run_whose_host_is_killed_is_stopped_and_ends_the_agents_command(host):
    pids = host.root / "tmp" / "pids"
    host.model.script([bash(f"echo $$ $PPID > {pids}; exec sleep 100")])
    process = host.spawn("stackd", "run", "--json", "Mend it", "--check", "true")
    command, opencode = map(int, wait_for(lambda: pids.exists() and pids.read_text().split()))
    os.kill(opencode, signal.SIGKILL)
    result = json.loads(process.communicate(timeout=60)[0])

    assert (process.returncode, result["outcome"]) == (6, "stopped")
    assert stored(host, result) == ("stopped", "host_gone")
    assert not alive(command)
