"""What may be called done, and what an outcome has to own up to."""

from tests.support.core import Agent, checked, working


def test_only_the_tasks_own_check_makes_up_for_a_failure():
    standing = Agent(policy={"checks.commands": ["make test"]}).user()
    for agent, outcome in ((standing, "stuck"), (checked(status="passed"), "done")):
        agent.push("Parser")
        agent.edit()
        agent.pop("failed")
        agent.stop("That is all.")
        assert (agent.ran, agent.last.outcome) == (["make test"], outcome)


def test_giving_up_the_root_is_never_done():
    agent = checked(status="passed")
    agent.pop("failed", "It cannot be done.")
    agent.stop("That is all.")
    assert agent.verdict() == ("stop", "failed", "stuck")
    agent = working()
    agent.todos(parse="completed")
    agent.tool("frame_invalidate", reason="The rest is too hard")
    agent.stop("That is all.")
    assert agent.verdict() == ("stop", "dropped", "stuck")


def test_a_root_that_failed_can_be_completed_later():
    agent = Agent().user()
    agent.pop("failed")
    agent.stop()
    agent.user("try again").edit()
    agent.pop()
    agent.stop("Done.")
    assert agent.last.outcome == "done"


def test_todos_that_are_written_away_are_dropped_but_reworded_ones_are_not():
    agent = working()
    agent.todos(lex="pending", check="pending", emit="pending")
    agent.todos(wrap_up="completed")
    agent.stop("Done.")
    assert "Dropped: lex, check, emit" in agent.last.evidence


def test_frames_archived_in_mid_turn_are_dropped_work():
    agent = Agent().user()
    agent.plan("Parser", "Docs")
    agent.send("frames.archived", session="*")
    agent.stop("Done.")
    assert agent.last.outcome == "stuck" and "Dropped: Parser, Docs" in agent.last.evidence


def test_a_frame_that_stays_blocked_is_listed():
    agent = Agent().user()
    agent.push("Parser")
    while agent.stop():
        pass
    agent.user("Use the other library").edit()
    agent.stop("Done.")
    assert "Blocked earlier: Parser" in agent.last.evidence


def test_a_check_that_is_set_again_is_run_again():
    agent = Agent()
    for status in ("passed", "failed"):
        agent.checks["curl -f localhost"] = (status, "")
        agent.send("user.command", text="Start the server --check curl -f localhost")
        assert bool(agent.user("Start the server").stop("Done.")) == (status == "failed")
