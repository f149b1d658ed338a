"""Continuations that must not be sent, and supervision that must come back."""

import pytest

from tests.support.core import Agent, checked, working


def test_edits_by_others_bring_back_neither_old_work_nor_checks():
    agent = working(policy={"checks.commands": ["make test"]})
    agent.stop(finish="aborted")
    agent.user("What time zone does the server use?").bash("date", read_only=True)
    agent.files = "edited in another session"
    assert agent.stop("UTC.") is None and agent.ran == []
    agent.user("Change it to CET").bash("sed -i s/UTC/CET/ app.py")
    agent.files = "edited by the agent"
    assert agent.stop() and agent.ran == ["make test"]


@pytest.mark.parametrize(("check", "continued"), [("make test", False), ("make lint", True)])
def test_only_a_new_check_ends_enough_for_today_at_a_restart(check, continued):
    agent = checked()
    agent.checks["make lint"] = ("failed", "E501")
    agent.user("That's enough for today").stop("Fine.")
    agent.send("session.opened", env={"STACK_CHECK": check})
    assert bool(agent.user("Tidy the parser").stop()) == continued


def test_opening_a_session_again_does_not_lift_its_check():
    agent = checked()
    agent.send("session.opened", env={"STACK_CHECK": "make test"})
    assert "FAILED" in agent.stop("Done.")


@pytest.mark.parametrize(
    ("words", "answers"),
    [
        ("Unrelated: list the open ports", False),
        ("What would that overwrite? Just curious.", False),
        ("Use https://db.test/?ssl=1", True),
    ],
)
def test_not_every_message_after_a_question_answers_it(words, answers):
    agent = working()
    agent.stop("Okay to force-push?")
    assert bool(agent.user(words).stop("There you are.")) == answers


def test_a_task_given_with_stack_is_no_answer():
    agent = working()
    agent.stop("Okay to force-push?")
    agent.send("user.command", text="List the ports")
    assert agent.user("List the ports").stop("80 and 443.") is None
    assert agent.state.goal.text == "List the ports"


def test_an_answer_leaves_the_blocked_frames_of_earlier_requests():
    agent = Agent().user()
    agent.push("Deploy")
    agent.pop("blocked", "No credentials")
    agent.stop()
    agent.user("That's enough for today").stop("Fine.")
    assert agent.frame("Deploy").status == "blocked"
    agent.send("steered", action="resume")
    agent.user("Rename the helper").edit()
    agent.stop("Okay to commit?")
    assert agent.user("Yes, commit it").stop("Committed.") is None
    assert "Deploy" in agent.user("go on").stop()


@pytest.mark.parametrize("make", [checked, Agent])
def test_a_wish_to_be_consulted_holds_without_todos_until_it_is_ended(make):
    agent = make().user("Migrate the schema, and ask me before each step.")
    words = "The first table is in. Next I'll migrate the second."
    assert agent.stop(words) is None
    assert agent.verdict() == ("ask", "check_in", "needs_you")
    agent.send("user.command", text="auto")
    assert agent.user("go on").stop(words)


def test_a_failing_check_does_not_override_a_wish_to_be_consulted():
    agent = checked().user("Migrate the schema, and ask me before each step.")
    agent.edit()
    assert agent.stop("The first table is in.") is None
    assert agent.verdict() == ("ask", "check_in", "needs_you")


@pytest.mark.parametrize("held", ["esc", "question"])
def test_resume_does_not_go_past_esc_or_a_question(held):
    agent = working()
    if held == "question":
        agent.stop("Okay to force-push?")
    agent.send("steered", action="pause")
    agent.stop(finish="aborted" if held == "esc" else "stop")
    agent.send("steered", action="resume")
    agent.bash("cat build.log")
    assert agent.stop() is None


@pytest.mark.parametrize("fields", [{"background": 1}, {"late": True}])
def test_a_question_stands_when_the_host_wakes_the_agent(fields):
    agent = working()
    agent.end("Okay to force-push?", **fields)
    agent.bash("cat build.log")
    assert agent.stop("The build has finished.") is None
    assert agent.state.ending.reason == "approval"
    assert agent.user("Yes").stop()


def test_a_failed_continuation_does_not_end_the_users_next_turn():
    agent = working()
    agent.stop()
    agent.user("go on").send("continuation.failed")
    assert agent.stop()


def test_esc_during_a_check_is_announced_once():
    agent = checked(status="aborted")
    agent.stop()
    agent.stop(finish="aborted")
    assert [notice.outcome for notice in agent.notices] == ["stopped"]
