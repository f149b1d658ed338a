"""A task keeps its checks, whatever is said, and wherever it goes on."""

import pytest

from tests.support.core import Agent, red, working


def halted(**options):
    agent = red(**options)
    agent.edit()
    while agent.stop("Done."):
        pass
    assert agent.last.outcome == "stuck"
    return agent


@pytest.mark.parametrize("remark", ["use tabs in that file", "What is that file for?"])
def test_a_remark_in_mid_turn_leaves_the_check_and_the_todos(remark):
    assert "FAILED" in red().user(remark).stop("Done.")
    assert "parse" in working().user(remark).stop("Done.")


def test_a_remark_does_not_hide_what_a_command_changed_before_it():
    agent = Agent(policy={"checks.commands": ["make test"]}).user()
    agent.checks["make test"] = ("failed", "boom")
    agent.bash("sed -i s/a/b/ app.py")
    agent.files = "edited"
    assert "boom" in agent.user("use tabs").stop("Done.")


@pytest.mark.parametrize("checks", [[], ["make test"]])
@pytest.mark.parametrize("words", ["try the other library", "What does it do?"])
def test_a_resumed_run_goes_on_with_fresh_limits(checks, words):
    agent = halted()
    agent.send("session.opened", run={"id": "r2", "checks": checks}, can=["baseline"])
    assert "FAILED" in agent.user(words).stop("Done.")
    assert agent.state.spent.continuations == 1
    agent.fix()
    agent.stop("Done.")
    assert (agent.last.outcome, agent.last.proof) == ("done", "proven")


def test_a_run_with_new_checks_is_a_new_task():
    agent = halted()
    start = [{"command": "make lint", "status": "failed"}]
    agent.send("session.opened", run={"id": "r2", "checks": ["make lint"], "start": start})
    agent.user("Tidy up").edit()
    agent.stop("Done.")
    assert [check.command for check in agent.last.checks] == ["make lint"]
    assert agent.last.proof == "proven"


def test_a_session_resumed_without_the_variable_is_still_supervised():
    agent = halted()
    agent.send("session.opened")
    assert "FAILED" in agent.user("go on").stop("Done.")


def test_after_esc_go_on_may_say_with_what():
    agent = red()
    agent.stop(finish="aborted")
    assert "FAILED" in agent.user("continue with the parser").stop("Done.")


def test_a_question_after_the_task_has_halted_is_not_continued_and_not_done():
    agent = halted()
    runs = len(agent.ran)
    for _ in range(2):
        agent.user("What does parse_date do?").send("step.finished", tool="read", input="a.py")
        assert agent.stop("It parses dates.") is None
        assert agent.verdict() == ("stop", "set_aside", "stopped")
        assert "`make test` fails" in agent.last.summary
    assert len(agent.ran) == runs
    agent.user("Make it lenient").edit()
    assert "FAILED" in agent.stop("Done.")


@pytest.mark.parametrize(
    "words", ["Stop. That's not what I asked for.", "stop, use the other file"]
)
def test_a_message_that_opens_with_stop_ends_continuations(words):
    agent = red().user(words)
    agent.fix()
    assert agent.stop("Done.") is None
    assert agent.verdict() == ("stop", "said_stop", "stopped")
    agent.user("go on").stop("Done.")
    assert agent.last.proof == "proven"


def test_a_check_that_could_not_run_is_not_let_go():
    agent = red()
    agent.checks["make test"] = ("timeout", "")
    for _ in range(2):
        agent.stop("Done.")
        assert agent.last.reason == "check_cannot_run"
        agent.user("go on")


@pytest.mark.parametrize("release", ["clear", "Write a poem", None])
def test_only_passing_clearing_or_a_new_task_lets_the_checks_go(release):
    agent = Agent(can=["baseline"])
    agent.checks["make test"] = ("failed", "boom")
    agent.command("Mend it --check make test")
    if release:
        agent.stop(finish="aborted")
        agent.command(release)
    else:
        agent.fix()
        agent.stop("Done.")
        agent.checks["make test"] = ("failed", "boom")
    agent.user("Rename the helper").edit()
    agent.stop("Done.")
    assert (agent.last.outcome, agent.last.proof) == ("done", "none")


def asked():
    agent = red()
    agent.plan("Lexer", "Store")
    agent.tool("frame_activate", sessionID="Lexer")
    agent.edit()
    agent.pop()
    agent.todos(document="pending")
    agent.stop("Postgres or SQLite for this?")
    return agent


def fork_of(origin, name="fork", **fields):
    fork = Agent(name, origin.project, level=None, fork_of=origin.id, **fields)
    fork.checks, fork.files = dict(origin.checks), origin.files
    return fork


def test_a_fork_has_the_task_its_checks_and_its_frames():
    origin = asked()
    store = origin.frame("Store")
    fork = fork_of(fork_of(origin, "between"))
    text = fork.user("SQLite").stop("Done.")
    assert "FAILED" in text and "Store" in text and "document" in text
    # The conversation that was copied knows the frame by the original's id.
    assert "Started" in fork.tool("frame_activate", sessionID=store.id)
    fork.fix()
    fork.pop()
    fork.todos(document="completed")
    fork.stop("Done.")
    assert (fork.last.outcome, fork.last.proof) == ("done", "proven")
    assert (store.status, store.session) == ("planned", "s1")
    assert "Store" in origin.user("Postgres").stop("Done.")


def test_a_fork_from_an_earlier_message_has_the_work_as_it_was_then():
    origin = asked()
    origin.user("Postgres", message="m2").tool("frame_activate", sessionID="Store")
    origin.pop()
    origin.plan("Pool")
    fork = fork_of(origin, fork_at="m2")
    frames = {f.title: f.status for f in fork.project.tree.owned("fork") if f.kind == "task"}
    assert frames == {"Lexer": "completed", "Store": "planned"}
    assert "FAILED" in fork.user("SQLite").stop("Done.")


def test_a_session_whose_record_is_lost_is_not_done():
    agent = red()
    del agent.project.sessions["s1"]
    assert agent.end("Done.", follows=True).reopen
    assert agent.verdict() == ("stop", "record_lost", "error")


def test_a_run_whose_record_is_lost_gets_its_checks_back():
    start = [{"command": "make test", "status": "failed"}]
    run = {"id": "r1", "checks": ["make test"], "start": start}
    agent = Agent(run=run).user()
    agent.checks["make test"] = ("failed", "boom")
    del agent.project.sessions["s1"]
    assert agent.bash("make", follows=True).reopen
    assert not agent.send("session.opened", run=run).reopen
    assert "boom" in agent.stop("Done.")
    agent.fix()
    agent.stop("Done.")
    assert agent.last.outcome == "done" and agent.state.run.started


def test_the_runs_own_ending_stands_when_the_host_is_then_interrupted():
    agent = red()
    agent.send("run.ended", reason="limit", summary="The limit of 1 minute is reached.")
    agent.stop(finish="aborted")
    assert (agent.state.phase, agent.state.ending.outcome) == ("halted", "limit")
    assert agent.last.checks[0].start.status == "failed"


@pytest.mark.parametrize("letters", ["a <b> & c", "请解析日期"])
def test_a_long_request_is_whole_after_a_compaction(letters):
    request = " ".join(f"{letters} {n}" for n in range(999))[:3000].strip()
    agent = red(text=request).user("use tabs")
    agent.push("Parser")
    agent.send("compaction", phase="finished")
    (note,) = agent.send("request.building", last="m9").view.notes
    assert request in note.text and "`make test`" in note.text


def test_stack_go_on_is_no_new_task_and_a_new_one_names_the_check_that_it_drops():
    agent = Agent(level=None)
    agent.checks["make test"] = ("failed", "")
    agent.command('Build it --check "make test"')
    agent.stop(finish="aborted")
    agent.command("go on")
    assert "make test" in agent.stop("Done.")
    assert "replaces a task that was checked by `make test`" in agent.command("use SQLite").text
    agent.edit()
    agent.stop("Done.")
    assert "Let go with the earlier task, unproven: `make test`" in agent.last.evidence


def test_go_on_does_not_make_a_lost_task_done():
    agent = Agent()
    agent.id = "lost"
    agent.send("turn.ended", turn="t", text="All done.", follows=True)
    agent.user("go on").stop("All done.")
    assert agent.last.reason == "record_lost"
    agent.user("Rename the parser").stop("It is renamed.")
    assert agent.last.outcome == "done"
