"""The user takes back a message."""

from tests.support.core import Agent, working


def test_nothing_is_continued_after_an_undo_until_the_user_writes():
    agent = working()
    agent.user("go on", message="m2").stop(finish="aborted")
    agent.send("turn.undone", message="m2")
    agent.bash("git status")
    assert agent.stop() is None
    assert agent.user("go on").stop()


def test_a_question_can_be_answered_again():
    agent = working()
    agent.stop("Postgres or SQLite for this?")
    agent.user("Postgres", message="m2").stop(finish="aborted")
    agent.send("turn.undone", message="m2")
    assert agent.user("SQLite").stop()


def test_an_undone_request_is_no_longer_the_goal():
    agent = Agent().user("Delete the importer", message="m1")
    agent.send("turn.undone", message="m1")
    agent.user("Mend the importer").user("Delete the exporter", message="m3")
    agent.send("turn.undone", message="m3")
    context = agent.tool("context_preview")
    assert "Mend" in context and "Delete" not in context


def test_the_check_binds_the_request_that_replaces_the_first():
    agent = Agent(level=None, env={"STACK_CHECK": "make test"}).user(message="m1")
    agent.checks["make test"] = ("failed", "boom")
    agent.send("turn.undone", message="m1")
    assert "boom" in agent.user("Build the exporter").stop("Done.")


def test_a_redo_brings_back_the_outcome():
    agent = Agent().user(message="m1")
    agent.stop("Done.")
    for message, outcome in (("m1", "stopped"), (None, "done")):
        agent.send("turn.undone", message=message)
        assert agent.state.ending.outcome == outcome
