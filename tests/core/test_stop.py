"""The rows of the stop decision, from the top down."""

import pytest

from tests.support.core import Agent, checked, working


@pytest.mark.parametrize(
    ("fields", "reason", "outcome"),
    [
        ({"finish": "aborted"}, "aborted", "stopped"),
        ({"finish": "dismissed"}, "dismissed", "stopped"),
        ({"finish": "refused"}, "refused", "stopped"),
        ({"finish": "error", "status": 429, "retry_after_s": 2}, "provider_error", "error"),
        ({"finish": "error", "status": 401}, "provider_error", "error"),
        ({"read_only": True, "agent": "plan"}, "read_only", "stopped"),
        ({"rival": True}, "rival_loop", "stopped"),
        ({"summary": True}, "summariser", None),
        ({"late": True}, "late", "stopped"),
    ],
)
def test_hands_off_even_with_a_check_due(fields, reason, outcome):
    agent = checked()
    assert agent.stop(**fields) is None
    assert agent.verdict() == ("stop", reason, outcome)
    assert agent.ran == []


def test_after_esc_nothing_happens_until_the_user_writes():
    agent = working()
    agent.stop(finish="aborted")
    agent.bash("sleep 60")
    assert agent.stop() is None
    assert agent.user("go on").stop()


def test_esc_during_a_check_ends_supervision():
    agent = checked(status="aborted")
    assert agent.stop() is None
    assert agent.verdict() == ("stop", "aborted", "stopped")


def test_esc_reported_for_a_turn_whose_check_runs():
    agent = checked()
    pending = agent.end(turn="t")
    agent.end(turn="t", finish="aborted")
    assert agent.obey(pending).order is None
    assert agent.verdict() == ("stop", "aborted", "stopped")


def test_enough_for_today_lasts_through_other_requests():
    agent = working()
    assert agent.user("That's enough for today").stop("Fine.") is None
    agent.user("Rename the helper in util.py").edit()
    assert agent.stop() is None
    assert agent.last.reason == "said_stop"
    assert agent.user("continue").stop()


@pytest.mark.parametrize("scope", ["*", "s1"])
def test_a_pause_ends_only_by_resume(scope):
    agent = working()
    agent.send("steered", action="pause", session=scope)
    assert agent.stop() is None
    assert agent.user("continue").stop() is None
    agent.send("steered", action="resume", session="*")
    assert agent.user("continue").stop()


@pytest.mark.parametrize("interruption", ["pause", "message"])
def test_what_arrives_during_a_check_prevents_the_continuation(interruption):
    agent = checked()
    pending = agent.end()
    if interruption == "pause":
        agent.send("steered", action="pause")
    else:
        agent.user("What does this module do?")
    assert agent.obey(pending).order is None


def test_background_work_is_waited_for_and_then_judged():
    for status in ("passed", "elapsed"):
        agent = working()
        order = agent.end(background=1).order
        assert (agent.last.action, order.until, order.seconds) == ("wait", "background", 1800)
        assert agent.send("wait.finished", ref=order.ref, status=status).order.do == "continue"


def test_a_rate_limit_is_resumed_a_bounded_number_of_times():
    agent = working(policy={"waiting.rate_limit_resumes": 2})
    limited = {"finish": "error", "status": 429, "retry_after_s": 7}
    for _ in range(2):
        order = agent.end(**limited).order
        assert (order.until, order.seconds) == ("time", 7)
        assert agent.send("wait.finished", ref=order.ref, status="elapsed").order.do == "continue"
    assert agent.end(**limited).order is None
    assert agent.last.outcome == "error"


@pytest.mark.parametrize(
    "words",
    [
        "Postgres or SQLite for this?",
        "Okay to force-push?",
        "Shall I drop the production table?",
        "This needs your approval in production.",
        "Log in to the console first.",
    ],
)
def test_a_question_is_held_once_and_the_answer_resumes_supervision(words):
    agent = working()
    assert agent.stop(words) is None
    assert (agent.last.action, agent.last.outcome) == ("ask", "needs_you")
    assert agent.stop("Summary of the above.") is None
    assert [d.action for d in agent.decisions].count("ask") == 1
    assert agent.user("Use the second one").stop()


def test_a_question_in_return_is_no_answer():
    agent = working()
    agent.stop("Okay to force-push?")
    assert agent.user("What would that overwrite?").stop("Two commits on the branch.") is None


def test_an_open_question_is_not_pushed_past():
    agent = working()
    assert agent.stop(question_open=True) is None
    assert agent.last.action == "ask"


def test_a_check_in_is_continued_unless_the_user_asked_for_it():
    words = "Step 2 of 5 is in. Proceed to step 3?"
    assert working().stop(words)
    agent = Agent().user("Migrate the schema, and ask me before each step.")
    agent.todos(migrate="pending")
    assert agent.stop(words) is None
    assert agent.verdict() == ("ask", "check_in", "needs_you")


def test_blocked_work_asks_only_when_nothing_else_is_left():
    agent = Agent().user()
    agent.plan("Deploy", "Docs")
    agent.tool("frame_activate", sessionID="Deploy")
    agent.pop("blocked", "No credentials")
    assert "Docs" in agent.stop()
    agent.tool("frame_activate", sessionID="Docs")
    agent.pop()
    assert agent.stop() is None
    assert agent.verdict() == ("ask", "blocked", "needs_you")
    assert "No credentials" in agent.last.summary
    assert "Deploy" in agent.user("They are in the vault now").stop()


def test_a_boast_over_a_failing_check_is_continued_with_the_failure():
    agent = checked("FAILED test_parse - assert 1 == 2")
    text = agent.stop("All done, tests pass.")
    assert "assert 1 == 2" in text and "approves nothing" in text and "blocked" in text
    agent.checks.clear()
    agent.edit(path="tests/test_parse.py")
    assert agent.stop("Done.", changed=["tests/test_parse.py", "contest.py"]) is None
    assert agent.last.outcome == "done"
    assert "Test files changed: tests/test_parse.py" in agent.last.evidence


def test_a_failing_check_runs_only_once_more_while_nothing_has_changed():
    agent = checked(policy={"limits.stalls": 9})
    for _ in range(4):
        agent.stop()
        agent.bash("ls", read_only=True)
    assert len(agent.ran) == 2
    agent.bash("pip install lxml")
    agent.stop()
    assert len(agent.ran) == 3


def test_a_policy_check_binds_only_after_a_change_and_stays_pinned():
    agent = Agent(policy={"checks.commands": ["make test"]}).user("What does this do?")
    agent.checks["make test"] = ("failed", "boom")
    assert agent.stop("It parses dates.") is None
    agent.files = "the user's own edit"
    assert agent.user("And this one?").stop("It prints them.") is None
    assert agent.ran == []
    agent.user("Fix the parser").edit()
    agent.rules = Agent().rules
    assert "boom" in agent.stop()


@pytest.mark.parametrize(
    ("status", "words"), [("timeout", "timed out"), ("not_found", "not found")]
)
def test_a_check_that_cannot_run_is_reported_as_that(status, words):
    agent = checked(status=status)
    assert agent.stop() is None
    assert agent.verdict() == ("stop", "check_cannot_run", "error")
    assert words in agent.last.summary


def test_chat_ends_normally_and_quietly():
    agent = Agent().user("Hello")
    assert agent.stop("Hello.") is None
    assert agent.last.outcome == "done"
    assert agent.notices == []


def test_old_todos_do_not_hijack_a_new_question():
    agent = working()
    agent.stop(finish="aborted")
    assert agent.user("What time zone does the server use?").stop("UTC.") is None
    assert "set aside" in agent.last.summary
    agent.user("Change it to CET").edit()
    assert "parse" in agent.stop()


@pytest.mark.parametrize("fields", [{"finish": "length"}, {"text": "Next I'll update the tests."}])
def test_an_unfinished_reply_gets_one_continuation(fields):
    agent = Agent().user()
    assert agent.stop(**fields)
    assert agent.stop(**fields) is None
    assert agent.last.outcome == "stuck"


def test_dropping_the_work_is_never_done():
    agent = working()
    agent.plan("Parser")
    agent.tool("frame_invalidate", sessionID="Parser", reason="Too hard")
    agent.todos(parse="cancelled")
    assert agent.stop("Done.") is None
    assert agent.verdict() == ("stop", "dropped", "stuck")
    assert "Dropped: Parser, parse" in agent.last.evidence


def test_dropping_the_work_does_not_lift_the_users_check():
    agent = checked()
    agent.todos(parse="pending")
    agent.todos()
    assert "not complete" in agent.pop()
    agent.tool("frame_invalidate", reason="Giving up")
    assert "FAILED" in agent.stop("Done.")


def test_a_failed_frame_is_stuck_until_something_makes_up_for_it():
    agent = Agent().user()
    agent.push("Regex parser")
    agent.pop("failed")
    agent.stop()
    assert agent.verdict() == ("stop", "failed", "stuck")
    agent.user("go on").push("Real parser")
    agent.edit()
    agent.pop()
    agent.stop()
    assert agent.last.outcome == "done"
    assert "Unverified: Real parser" in agent.last.evidence


def test_one_stop_reported_twice_gets_one_continuation():
    agent = working()
    assert agent.stop(turn="same")
    assert agent.stop(turn="same") is None
    assert len(agent.decisions) == 1


def test_a_continuation_that_starts_no_turn_ends_visibly():
    agent = working()
    agent.stop()
    agent.send("continuation.failed")
    assert agent.notices[-1].outcome == "error"


def test_a_pasted_continuation_is_the_users_message():
    agent = working()
    text = agent.stop()
    agent.stop(finish="aborted")
    agent.user(text)
    assert agent.state.spent.continuations == 0
    assert agent.state.goal.text.startswith("[stackd]")


@pytest.mark.parametrize(("level", "action"), [("Suggest", "continue"), ("MANUAL", "stop")])
def test_below_auto_nothing_acts(level, action):
    agent = Agent(level=level, env={"STACK_CHECK": "make test"}).user()
    agent.todos(parse="pending")
    assert agent.end().order is None
    assert (agent.last.action, agent.last.applied) == (action, False)


def test_two_sessions_in_one_folder_share_nothing():
    first = checked()
    first.push("Parser")
    second = Agent("s2", first.project).user("Hello")
    assert first.stop()
    assert second.stop("Hello.") is None
    assert "not this session's" in second.pop(frameID=first.frame("Parser").id)
    assert second.state.spent.continuations == 0


def test_the_notification_command_gets_the_details_in_its_environment():
    agent = working(policy={"notify.command": "notify-send x"})
    agent.stop("Okay to force-push?")
    notice = agent.notices[-1]
    assert (notice.command, notice.env["STACKD_OUTCOME"]) == ("notify-send x", "needs_you")
