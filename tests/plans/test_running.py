"""`stackd plan run` from end to end. What no host's own ways decide is shown on one host."""

import json
import random
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from threading import Event

import pytest

from stackd.host.scripted import error, say
from tests.support.host import QUICKEST, long, wait_for
from tests.support.plans import (
    ASKS,
    DONE,
    agent,
    checklist,
    checkout,
    does,
    files_on,
    git,
    run,
    run_command,
    statuses,
    titles_on,
)

POLICY = """
guard.commands = ["touch GUARDED"]
notify.command = 'echo "$STACKD_OUTCOME $STACKD_TASK" >> ~/notified'\n"""


def processes_in(folder):
    """The command lines of the live processes that work in this folder or name it."""
    listed = subprocess.run(["ps", "-A", "-o", "pid=,stat=,args="], capture_output=True, text=True)
    rows = [line.split(None, 2) for line in listed.stdout.splitlines()]
    found = []
    for pid, state, args in rows:
        with suppress(OSError):
            args += f" in {Path(f'/proc/{pid}/cwd').readlink()}"
        found += [args] * (state[0] != "Z" and str(folder) in args)
    return found


@pytest.mark.timeout(400)
@pytest.mark.parametrize("version", [QUICKEST, *long(1, 2, "codex")])
def test_cases_71_73_74_a_diamond_a_conflict_a_question_and_a_stuck_task(make_host, version):
    plan = checklist(
        top="", ask="", stuck="", left="top", right="top",
        bottom="left, right", later="ask", never="stuck"
    )  # fmt: skip
    host = make_host(version, files={"plan.md": plan, "list.txt": "start\n"}, policy=POLICY)
    (host.project / "draft.txt").write_text("mine")
    before = checkout(host.project)
    # Being sent back approves nothing, so the guard refuses the first try.
    mend = {
        "approval": "printf 'start\\nleft\\nright\\n' > list.txt",
        "conflicts with": "touch GUARDED",
    }
    for name in ("left", "right"):
        agent(host, name, does(f"touch {name}.txt; echo {name} >> list.txt", mend))
    scripts = {name: agent(host, name) for name in ("top", "bottom", "later", "never")}
    agent(host, "ask", does(say(ASKS), {"SQLite, please": "echo sqlite > ask.txt"}))
    scripts["stuck"] = agent(
        host, "stuck", lambda r: say(DONE) if r.results else does("touch half")(r)
    )

    first = run(host, "--jobs", "4")

    landed = dict.fromkeys(("top", "left", "right", "bottom"), "merged")
    parked = {"stuck": "stuck", "never": "waiting"}
    assert statuses(first) == landed | parked | {"ask": "needs_you", "later": "waiting"}, first[
        "said"
    ]
    assert (first["exit_status"], first["tasks"]["ask"]["question"]) == (3, ASKS)
    kept = first["tasks"]["stuck"]["worktree"]
    assert Path(kept, "half").exists() and f"Its work is in {kept}" in first["said"]
    assert "stackd plan answer plan.md ask" in first["said"] and "draft.txt" in first["said"]
    told = scripts["bottom"].requests[0].text
    assert "plan.md" in told and f"left:\n> {DONE}" in told and f"right:\n> {DONE}" in told
    notified = host.home / "notified"
    wait_for(lambda: notified.exists() and notified.read_text() == "needs_you ask\nneeds_you \n")

    host.stackd("plan", "answer", "plan.md", "ASK", "SQLite, please")
    asked = len(scripts["stuck"].requests), len(scripts["top"].requests)
    second = run(host, "--jobs", "4")

    assert statuses(second) == landed | parked | {"ask": "merged", "later": "merged"}, second[
        "said"
    ]
    assert second["exit_status"] == 4
    assert asked == (len(scripts["stuck"].requests), len(scripts["top"].requests))
    assert files_on(host.project) == {
        **{"ask.txt": "sqlite", "left.txt": "", "right.txt": "", "list.txt": "start\nleft\nright"},
        **{f"{name}.txt": name for name in ("top", "bottom", "later")},
        "plan.md": plan.strip(),
    }
    assert len(titles_on(host.project)) == 6 and "touch GUARDED" in second["said"]
    assert {task["proof"] for task in second["tasks"].values() if task["commit"]} == {"proven"}
    assert len(git(host.project, "worktree", "list").splitlines()) == 2
    assert checkout(host.project) == before


@pytest.mark.parametrize("version", [1, 2, "codex"])
def test_on_each_other_host_a_task_asks_is_answered_and_lands(make_host, version):
    host = make_host(version, files={"plan.md": checklist(ask="")})
    agent(host, "ask", does(say(ASKS), {"SQLite, please": "echo sqlite > ask.txt"}))
    assert statuses(run(host)) == {"ask": "needs_you"}
    host.stackd("plan", "answer", "plan.md", "ask", "SQLite, please")
    assert run(host)["tasks"]["ask"]["proof"] == "proven"
    assert files_on(host.project)["ask.txt"] == "sqlite"


@pytest.mark.timeout(400)
@pytest.mark.parametrize("kills", [5, *long(20)])
def test_kills_end_with_the_same_files_and_leave_nothing(make_host, kills):
    plan = checklist(a="", b="", c="a, b", d="c")
    host = make_host(QUICKEST, files={"plan.md": plan})
    for name in "abcd":
        agent(host, name)
    before, chance = checkout(host.project), random.Random(7)
    for _ in range(kills):
        process = host.spawn(*run_command(host, "--jobs", "2"))
        # By the lines that it prints, so that the kills meet every stage at any speed.
        for _ in range(chance.choice([0, 1, 2, 3, 3, 4])):
            process.stderr.readline()
        time.sleep(chance.random() ** 2 * 0.8)
        process.kill()
        process.wait()

    assert run(host, "--jobs", "2")["outcome"] == "done"
    assert files_on(host.project) == {f"{n}.txt": n for n in "abcd"} | {"plan.md": plan.strip()}
    assert sorted(titles_on(host.project)) == [f"Make {name}" for name in "abcd"]
    assert len(git(host.project, "worktree", "list").splitlines()) == 1
    assert checkout(host.project) == before
    host.stackd("stop")
    wait_for(lambda: not processes_in(host.root), "every process to end", 10)


def test_case_77_an_edited_plan_runs_what_is_new_and_owes_what_is_added(make_host):
    host = make_host(QUICKEST, files={"plan.md": "- [ ] Old\n"})
    file, old = host.project / "plan.md", agent(host, "old")
    agent(host, "new")
    assert run(host, "--check", "test -f old.txt")["tasks"]["old"]["proof"] == "proven"
    requests = len(old.requests)

    file.write_text("- [ ] New\n- [ ] Old\n")
    assert run(host)["checks"] == ["test -f old.txt"]
    assert (titles_on(host.project), len(old.requests)) == (["Old", "New"], requests)

    file.write_text("- [ ] New\n- [ ] Old\n  check: `test -f more.txt`\n")
    red = run(host)
    assert (red["exit_status"], "more.txt` fails" in red["summary"]) == (4, True)

    file.write_text("- [ ] New\n- [ ] Old\n")
    for record in host.database.parent.glob("plans/*/*/**/*.json"):
        record.write_text("{")
    mended = run(host)
    assert (mended["outcome"], len(old.requests)) == ("done", requests)
    assert "no longer parses" in mended["said"]


def test_case_78_no_task_starts_after_the_quota_ends_and_the_same_command_resumes(make_host):
    host = make_host(QUICKEST, files={"plan.md": checklist(**dict.fromkeys("abcde", ""))})
    four = Event()

    def refuse(_request):
        if len(host.model.requests) >= 4:
            four.set()
        return error(400, "You exceeded your current quota.", until=four)

    host.model.script(refuse)
    first = run(host, "--jobs", "4")
    assert statuses(first) == dict.fromkeys("abcd", "error") | {"e": "waiting"}
    assert first["exit_status"] == 1 and "quota" in first["summary"]
    for name in "abcde":
        agent(host, name)
    assert run(host, "--jobs", "4")["outcome"] == "done"


def test_a_second_run_is_refused_and_ctrl_c_or_a_limit_parks_the_work(make_host):
    host = make_host(QUICKEST, files={"plan.md": checklist(a="", b="a")})
    script = agent(host, "a", does("true", until=Event()))
    process = host.spawn(*run_command(host))
    wait_for(lambda: script.requests)
    second = host.execute(*run_command(host), check=False)
    assert second.returncode == 1 and "being run already" in second.stderr
    assert host.json("plan", "show", "plan.md")["tasks"][0]["status"] == "running"
    taken = host.execute("git", "checkout", "stackd/plan", check=False)
    assert taken.returncode != 0, "no one else may commit to the branch meanwhile"
    process.send_signal(signal.SIGINT)
    out, _ = process.communicate(timeout=60)
    assert (process.returncode, json.loads(out)["tasks"][0]["status"]) == (130, "stopped")

    # In this order, as the plan's own limit may pass before it has started the task again.
    for flag in ("--task-minutes", "--max-minutes"):
        late = run(host, flag, "0.02")
        assert (late["exit_status"], statuses(late)) == (5, {"a": "limit", "b": "waiting"})
    agent(host, "a")
    spent = run(host, "--max-tokens", "100")
    assert (spent["exit_status"], spent["tasks"]["b"]["status"]) == (5, "waiting")


def test_what_would_spoil_every_task_is_refused_before_any_work(make_host):
    host = make_host("codex", files={"plan.md": checklist(a="")})

    def refusal(*flags, **options):
        done = host.execute(*run_command(host, *flags), check=False, **options)
        assert done.returncode == 1 and "Traceback" not in done.stderr
        return done.stderr

    (host.root / "plan.md").write_text(checklist(a=""))
    assert "is not a git repository" in refusal(cwd=host.root)
    assert "cannot be the name of a branch" in refusal("--branch", "a..b")
    assert "reports no cost" in refusal("--max-cost", "5")
    assert "would test your checkout" in refusal("--check", f"cd {host.project}")
    assert git(host.project, "branch", "--list", "stackd/*") == ""
    git(host.project, "branch", "stackd/plan")
    assert "stackd did not make it" in refusal()
    answered = host.stackd("plan", "answer", "plan.md", "a", "yes", check=False)
    assert answered.returncode == 1 and "takes no answer" in answered.stderr
    assert not host.model.requests


def test_the_demo_shows_a_conflict_and_a_question(make_host):
    printed = make_host(QUICKEST, install=False).stackd("demo", "--plan").stdout
    assert "Back with its agent. Its work conflicts" in printed and "week: needs you" in printed
    assert "The plan is done: 4 merged." in printed
