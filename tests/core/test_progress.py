"""Stalls and limits."""

import pytest

from tests.support.core import Agent, checked, working


def continuations(agent, between=lambda n: None, most=60):
    """How many continuations the agent gets if it does `between` after each."""
    for sent in range(most):
        if agent.stop() is None:
            return sent
        between(sent)
    return most


def test_an_agent_that_only_talks_is_stopped_after_three():
    agent = Agent().user()
    agent.push("Parser")
    texts = [agent.stop() for _ in range(4)]
    assert len(set(texts[:3])) == 3 and texts[3] is None
    assert agent.verdict() == ("stop", "stalled", "stuck")
    frame = agent.frame("Parser")
    assert frame.status == "blocked" and "no progress" in frame.reason
    assert "Parser" in agent.user("try again").stop()


def test_denied_tools_and_stack_calls_excuse_nothing():
    agent = working()

    def busy(n):
        agent.send("step.finished", tool="read", input=f"file{n}", error=True)
        agent.push(f"Frame {n}")
        agent.pop()

    assert continuations(agent, busy) == 3


def test_reading_something_new_excuses_two_stalls():
    agent = working()
    assert (
        continuations(agent, lambda n: agent.send("step.finished", tool="read", input=f"{n}")) == 5
    )


def test_an_edit_that_is_undone_is_a_stall():
    agent = working()
    assert continuations(agent, lambda n: (agent.edit(), agent.edit("clean"))) == 3
    agent = working()
    assert continuations(agent, lambda n: agent.edit(["edited", "clean"][n % 2])) == 4


@pytest.mark.parametrize("make", [working, lambda: checked(output="")])
def test_thirty_stops_after_real_edits_are_all_continued(make):
    agent = make()
    assert continuations(agent, lambda n: agent.edit(), most=30) == 30


@pytest.mark.parametrize(("edits", "expected"), [(False, 3), (True, 5)])
def test_a_failure_that_never_changes_is_a_stall_that_says_so(edits, expected):
    agent = checked("FAILED test_other at 0x7f00aa in 0.10s")

    def rerun(n):
        agent.checks["make test"] = ("failed", f"FAILED test_other at 0x7f{n}1bb in {n}.37s")
        agent.edit() if edits else agent.bash(f"touch /tmp/{n}")

    assert continuations(agent, rerun) == expected
    assert agent.last.outcome == "stuck" and "never changed" in agent.last.summary


def test_a_check_that_fails_differently_is_progress():
    agent = checked("20 failed")

    def install(n):
        agent.checks["make test"] = ("failed", f"{19 - n} failed")
        agent.bash(f"pip install package{n}")

    assert continuations(agent, install, most=10) == 10


def test_work_finished_in_the_last_allowed_round_is_done():
    for last_round, outcome in (("completed", "done"), ("pending", "limit")):
        agent = working(policy={"limits.continuations": 1})
        assert agent.stop()
        agent.edit()
        agent.todos(parse=last_round)
        agent.send("model.finished", tokens=10**8 * (outcome == "done"), final=True)
        assert agent.stop() is None
        assert agent.last.outcome == outcome


@pytest.mark.parametrize("usage", [{"tokens": 10_000_000}, {"cost": 25}])
def test_a_limit_counts_subagents_and_ends_the_turn(usage):
    agent = working()
    child = Agent("child", agent.project, parent="s1", title="Look (@general subagent)")
    assert child.send("model.finished", **usage).order.session == "s1"
    assert (child.last.session, child.last.outcome) == ("s1", "limit")
    assert agent.stop(finish="aborted") is None
    assert agent.state.ending.outcome == "limit"
    assert agent.user("go on").stop()


def test_sleep_and_clock_jumps_are_not_work():
    agent = working(policy={"limits.minutes": 30})
    agent.now += 8 * 3600_000
    assert agent.edit().order is None
    agent.now = 5
    assert agent.edit().order is None
    for _ in range(2):
        agent.now += 10 * 60_000
        reply = agent.edit()
    assert reply.order.do == "halt" and "30 minutes" in agent.last.summary


def test_compaction_after_compaction_with_no_progress_stops():
    agent = working()
    for _ in range(5):
        agent.edit()
        assert agent.send("compaction", phase="finished").order is None
    orders = [agent.send("compaction", phase="finished").order for _ in range(3)]
    assert [order and order.do for order in orders] == [None, None, "halt"]
    assert agent.verdict() == ("stop", "compactions", "stuck")


def test_a_long_plan_does_not_use_up_the_tries_at_its_check():
    agent = checked()
    titles = [f"Part {n}" for n in range(7)]
    agent.plan(*titles)
    for title in titles:
        agent.tool("frame_activate", sessionID=title)
        agent.edit()
        agent.pop()
        assert agent.stop()


@pytest.mark.parametrize(("tool", "minutes"), [("other", 10), ("bash", 60)])
def test_a_prompt_left_open_overnight_uses_up_no_limit(tool, minutes):
    agent = working()
    agent.now += 9 * 3600_000
    assert agent.send("step.finished", tool=tool, duration_ms=9 * 3600_000).order is None
    assert agent.state.spent.milliseconds // 60_000 == minutes
