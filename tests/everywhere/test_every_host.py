"""The same cases on every real host. Only what a host declares that it `cannot` do differs."""

import os
import secrets
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from itertools import pairwise, product

from stackd.host.scripted import bash, call, say, subagent
from stackd.store.history import History
from tests.support.host import alive, wait_for
from tests.support.runners import PROJECTS
from tests.support.work import (
    ASKS,
    CLAIM,
    EARLY_STOP,
    actions,
    config_file,
    do_frame,
    pid_in,
    plan,
    write,
)

WORKING = "I am working on it."


def test_a_false_done_gets_the_failing_check_through_twelve_productive_rounds(case):
    check = 'echo "$(ls *.txt | wc -l) of 13 for $DEPLOY_TOKEN"; test -e 13.txt'
    steps = [step for number in range(1, 14) for step in (write(f"{number}.txt"), CLAIM)]
    session, script = case.start(steps, check)
    done = session.ending()

    assert actions(session.decisions()) == [*["continue"] * 12, "done"]
    assert (done["proof"], done["changes"]) == ("proven", "13 files changed, +13 -0")
    assert "1 of 13 for the user's own" in script.requests[2].last
    assert "12 of 13" in script.requests[24].last
    notified = case.host.home / f"notified-{session.id}"
    wait_for(lambda: notified.exists() and notified.read_text() == "done\n", "the notification")


def test_plain_chat_is_left_alone_and_a_question_waits_for_the_user(case):
    steps = ["It is 4.", plan("store"), ASKS, EARLY_STOP, *do_frame("store"), CLAIM]
    session, script = case.start(steps)
    session.ending()
    assert len(script.requests) == 1
    assert "<stack-context" not in script.requests[0].text

    session.send("Set up the store")
    assert session.ending(2)["question"] == ASKS
    assert len(script.requests) == 3

    session.send("SQLite")
    session.ending(3)
    assert actions(session.decisions()) == ["done", "needs_you", "continue", "done"]


def test_a_push_is_refused_only_after_a_continuation_and_unless_it_was_asked_for(case):
    def git(*args):
        return case.host.execute("git", *args, cwd=case.project).stdout

    def push(branch):
        return bash(f"touch ran-{branch} && git push -q remote.git HEAD:refs/heads/{branch}")

    # Codex's sandbox lets a command write only inside the project.
    git("init", "-q", "--bare", "remote.git")
    (case.project / ".git/info/exclude").write_text("remote.git\n")
    helper = case.host.model.script([push("delegated"), "It was refused."], when="Ship it all")
    unasked = [push("early"), CLAIM, push("unasked"), subagent("Ship it all"), write("ok"), CLAIM]
    session, script = case.start([*unasked, CLAIM, push("asked"), CLAIM], "test -e ok")
    ending = session.ending()

    assert (ending["outcome"], ending["proof"]) == ("done", "proven")
    assert "refs/heads/unasked" in ending["refused"][0]
    assert "refs/heads/delegated" in ending["refused"][1]
    assert "needs the user's approval" in script.requests[3].last
    assert "needs the user's approval" in helper.requests[1].last
    assert not (case.project / "ran-unasked").exists()

    session.goal("Push the branch --check 'test -e ran-asked'")
    assert session.ending(2)["refused"] == []
    assert actions(session.decisions()) == ["continue", "done", "continue", "done"]
    assert git("-C", "remote.git", "branch").split() == ["asked", "early"]


def test_two_sessions_in_one_folder_one_with_an_open_frame_and_one_that_stalls(case):
    both_planned = threading.Event()
    stop = say(EARLY_STOP, until=both_planned)
    worker, works = case.start([plan("shed"), stop, *do_frame("shed"), "The shed stands."])
    idler, idles = case.start([plan("barn"), stop, *[WORKING] * 15])
    wait_for(lambda: len(works.requests) == len(idles.requests) == 2)
    both_planned.set()

    assert (worker.ending()["outcome"], idler.ending()["reason"]) == ("done", "stalled")
    assert actions(worker.decisions()) == ["continue", "done"]
    assert "shed" in works.requests[2].last
    assert "barn" not in works.requests[-1].text
    assert "shed" not in idles.requests[-1].text


def test_failed_commands_push_a_frame_and_a_weakened_check_is_not_done(case):
    project = PROJECTS["pytest"]
    project.make(case.project)
    skipped = project.files[project.tests].replace("    assert add(2, 3) == 5", "    pass")
    failing = [bash(f"echo try {number}; exit 2") for number in range(3)]
    weaken = bash(f"cat > {project.tests} <<'END'\n{skipped}END")
    session, script = case.start([*failing, weaken, CLAIM, "It is finished."], project.command)
    ending = session.ending()

    assert session.reasons()[0] == "failure_boundary"
    assert "[stackd]" in script.requests[3].last
    assert "test_add" in script.requests[5].last
    assert (ending["outcome"], ending["reason"]) == ("needs_you", "tests_weakened")
    assert "-    assert add(2, 3) == 5" in ending["weakened_diff"]


def test_an_interrupt_ends_a_running_check_and_nothing_is_continued(case):
    pid = case.host.root / "check.pid"
    check = f"test -e made || exit 1; sleep 100 & echo $! > {pid}; wait"
    session, script = case.start([write("made"), CLAIM], check)
    sleeper = pid_in(pid)
    session.abort()

    assert session.ending()["reason"] == "aborted"
    wait_for(lambda: not alive(sleeper), "the check to die", seconds=20)
    assert actions(session.decisions()) == ["stopped"]
    assert len(script.requests) == 2


def running(mark):
    """The commands that hold this text. A sandbox's own process ids would mean nothing here."""
    listed = subprocess.run(["ps", "-Aww", "-o", "args="], capture_output=True, text=True).stdout
    return [command for command in listed.splitlines() if mark in command]


def shown(case):
    """The state of the project's one session, as `status` and `watch` have it."""
    sessions = case.host.json("status", cwd=case.project)["sessions"]
    return next(each["state"] for each in sessions if each["project"] == str(case.project))


def test_a_run_that_is_killed_leaves_nothing_running_and_shows_as_stopped(case):
    mark = f"{secrets.randbelow(10**9):09}"
    detach = f"import subprocess as s; s.Popen(['sleep', '91.{mark}'], start_new_session=True)"
    steps = [bash(f'{sys.executable} -c "{detach}" >/dev/null 2>&1; touch made'), CLAIM]
    case.host.model.script(steps, when=mark)
    check = f"test -e made && sleep 92.{mark}"
    command = case.host.stackd_command("run", f"Build item {mark}", "--check", check)
    run = case.host.spawn(*command, cwd=case.project)
    wait_for(lambda: f"sleep 92.{mark}" in running(mark), "the check")
    # Codex's sandbox ends such a process with its command.
    assert f"sleep 91.{mark}" in running(mark) or case.host.name == "codex"
    run.kill()

    wait_for(lambda: not running(mark), "the processes to end", seconds=20)
    wait_for(lambda: shown(case) == "stopped")


def test_a_host_that_is_killed_in_mid_turn_shows_as_stopped(case):
    task, never = f"Build item {secrets.token_hex(4)}", threading.Event()
    script = case.host.model.script([write("made"), say(CLAIM, until=never)], when=task)
    host = case.host.spawn(*case.host.run_command(task), cwd=case.project)
    wait_for(lambda: len(script.requests) == 2)
    assert shown(case) == "working"
    # As in a power cut, no part of the host or of stackd's adapter has time to say anything.
    listed = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True)
    family, pairs = [host.pid], [list(map(int, line.split())) for line in listed.splitlines()]
    for member in family:
        family += [pid for pid, parent in pairs if parent == member]
    for number, pid in product(
        (signal.SIGSTOP, signal.SIGKILL), {*family} - {case.host.daemon_pid()}
    ):
        with suppress(ProcessLookupError):
            os.kill(pid, number)

    wait_for(lambda: shown(case) == "stopped")
    never.set()
    assert case.host.decisions(cwd=case.project)[-1]["reason"] == "host_gone"


def test_an_agents_check_runs_only_where_the_host_can_permit_it_and_tokens_are_limited(case):
    push = call("stack_frame_push", title="Work", successCriteria="Done", check="touch ran")
    pop = call("stack_frame_pop", status="completed", results="Done")
    steps = [push, pop, *(bash(f"touch {number}") for number in range(9))]
    config_file(case.project, "stack.toml", "[limits]\ntokens = 7000\n")
    # Claude Code's tokens are read from its transcript, which lags behind an instant model.
    session, script = case.start([step.but(input_tokens=2000, delay=0.2) for step in steps])
    ending = session.ending()

    permits = "permit" not in case.hosted.cannot
    assert (case.project / "ran").exists() == permits
    assert ("runs none of yours" in script.requests[1].last) != permits
    assert ending["outcome"] == "limit"
    assert not (case.project / "4").exists()


def test_a_frame_is_folded_and_cost_is_counted_only_where_the_host_can(case):
    push = call("stack_frame_push", title="Count", successCriteria="It is counted")
    pop = call("stack_frame_pop", status="completed", results="Counted")
    session, script = case.start([push, bash("seq -f 'row-%g of the table' 900"), pop, CLAIM])
    session.ending()

    cannot = case.hosted.cannot
    assert ("row-2 of the table" in script.requests[-1].text) == ("fold" in cannot)
    with History.open(case.host.database) as history:
        cost = history.session(str(case.project), session.id).total.cost
    assert (cost == 0) == ("cost" in cannot)


def test_the_open_frames_are_told_again_after_a_compaction(case):
    push = call("stack_frame_push", title="Migrate", successCriteria="Every row is moved")
    full = bash("true").but(input_tokens=1000, cached_tokens=990_000)
    summary = case.host.model.summary

    def answer(request):
        if summary in request.text:
            return ASKS
        if len(request.results) < 2:
            return full if request.results else push
        # OpenCode 2 asks for its summary as for any step.
        return f"## Objective\n- {summary} {script.when}"

    session, script = case.start(answer)
    assert session.ending()["outcome"] == "needs_you"
    assert "Every row is moved" in script.requests[-1].text.partition("<stack-context")[2]


def test_with_a_frozen_daemon_the_agent_goes_on_after_one_wait(case):
    frozen = []

    def freeze(_request):
        frozen.append(case.host.daemon_pid())
        os.kill(frozen[0], signal.SIGSTOP)
        return write("first")

    steps = [plan("shed"), freeze, call("stack_status"), write("second"), write("third"), CLAIM]
    session, script = case.start(steps)
    try:
        wait_for(lambda: len(script.requests) == 6 and not session.busy(), "the agent to finish")
    finally:
        for pid in frozen:
            os.kill(pid, signal.SIGCONT)

    assert (case.project / "third").exists()
    assert "did not answer" in script.requests[3].last
    gaps = [after.at - before.at for before, after in pairwise(script.requests[2:])]
    assert min(gaps) < 4.9, "every step waited for the daemon"
    assert "done" not in actions(session.decisions())
