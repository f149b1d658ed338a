"""The guard's rules. Commands are events here, and none is run."""

import pytest

from stackd.events.reasons import Reason
from tests.support.core import Agent, red, working

PUSH = "git push origin main"
LISTED = [f"stackd refused `{PUSH}`, as you had not asked for it."]
COULD_NOT = "I give up: I cannot complete this task without the push."


def refused(agent, command=PUSH, **fields):
    return agent.send("command.starting", command=command, **fields).refused


def continued(text="Build the importer", **options):
    agent = red(text=text, **options)
    assert agent.stop()
    return agent


def test_it_holds_from_a_continuation_until_the_users_next_message():
    agent = working(can=["refuse"])
    assert not agent.reply.guarded and not refused(agent)
    agent.stop()
    assert agent.reply.guarded and refused(agent)
    assert "asking the user" in agent.reply.text
    assert agent.notices[-1].text == LISTED[0]
    assert not refused(agent, "git log")

    agent.stop("Shall I push to main?")
    assert (agent.last.outcome, agent.last.refused) == ("needs_you", LISTED)
    agent.user("yes")
    assert not agent.reply.guarded and not refused(agent)
    agent.stop()
    assert refused(agent)


def test_a_host_that_cannot_refuse_is_not_asked_to():
    agent = working()
    assert agent.stop() and not agent.reply.guarded


def test_a_resume_after_a_rate_limit_is_a_continuation():
    agent = working(policy={"waiting.rate_limit_resumes": 1})
    wait = agent.end(finish="error", status=429, retry_after_s=1).order
    agent.send("wait.finished", ref=wait.ref, status="elapsed")
    assert refused(agent)


def test_the_request_allows_its_act_alone_through_the_task_and_a_fork_until_it_is_forbidden():
    agent = continued("Build the importer and push it")
    assert not refused(agent) and refused(agent, f"{PUSH} && npm publish")
    assert agent.state.refused == ["npm publish"]
    agent.user("Use tabs there").stop()
    assert not refused(agent)

    fork = Agent("s2", agent.project, fork_of="s1").user("go on")
    fork.checks = agent.checks
    assert fork.stop() and not refused(fork)

    agent.user("On second thoughts, don't push").stop()
    assert refused(agent)


def test_the_next_task_does_not_inherit_it():
    agent = continued("Build the importer and push it")
    agent.fix()
    agent.stop("It is finished.")
    agent.user("Build the exporter").todos(export="pending")
    assert agent.stop() and refused(agent)


def test_a_subagent_is_guarded_whatever_its_caller_tells_it():
    agent = continued()
    helper = Agent("s2", agent.project, parent="s1", can=["refuse"]).user("Push the branch")
    assert helper.reply.guarded and refused(helper)
    agent.fix()
    agent.stop("It is finished.")
    assert agent.last.refused == LISTED


def test_no_tool_pause_or_edit_of_the_policy_lifts_it():
    agent = working(policy={"guard.commands": ["make seed"]})
    agent.stop()
    agent.tool("autonomy", level="manual")
    agent.send("steered", action="pause")
    agent.rules = Agent(policy={"guard.acts": []}).rules
    assert refused(agent) and refused(agent, "make seed")
    assert "needs the user's approval" in agent.push("Ship", check=PUSH)
    assert "needs the user's approval" in agent.tool("wait", command=PUSH)
    assert not agent.asked and not agent.ran


def test_the_policy_chooses_the_acts_and_the_users_own_check_may_be_run():
    agent = continued(policy={"guard.acts": ["deploy"], "guard.allow": ["fly deploy"]})
    assert not refused(agent) and refused(agent, "make deploy")
    assert not refused(agent, "fly deploy --now")

    agent = Agent(env={"STACK_CHECK": "make release"}).user()
    agent.checks["make release"] = ("failed", "")
    assert agent.stop() and not refused(agent, "make release") and refused(agent)


def test_a_command_that_the_host_stopped_waiting_on_is_not_listed_as_refused():
    agent = continued()
    assert not refused(agent, late=True) and not agent.state.refused


@pytest.mark.parametrize("words", ["It is finished.", "It is finished. May I push?", COULD_NOT])
def test_proven_work_is_done_and_lists_the_refusal(words):
    agent = continued()
    refused(agent)
    agent.fix()
    agent.stop(words)
    assert (agent.last.outcome, agent.last.proof, agent.last.refused) == ("done", "proven", LISTED)
    assert LISTED[0] in agent.last.evidence and LISTED[0] in agent.notices[-1].text


def test_without_a_proof_the_refused_command_may_have_been_the_work():
    agent = working()
    agent.stop()
    refused(agent)
    assert f"`{PUSH}` stays refused" in agent.stop()
    agent.edit()
    agent.todos(parse="completed")
    agent.stop("All done.")
    assert agent.verdict() == ("ask", Reason.GUARDED, "needs_you")
    assert PUSH in agent.last.summary

    agent.user("Leave it unpushed").stop("Fine, it is finished.")
    assert (agent.last.outcome, agent.last.refused) == ("done", [])


def test_an_agent_that_cannot_go_on_without_the_command_needs_you_and_is_not_stuck():
    agent = continued()
    assert agent.rules.reader.claim(COULD_NOT).kind == "gave_up"
    refused(agent)
    agent.stop(COULD_NOT)
    assert agent.verdict() == ("ask", Reason.GUARDED, "needs_you")
