"""A stop's checkpoint may come after its continuation, but never after an outcome or a check."""

import pytest

from tests.support.core import Agent, working

CAN = {"can": ["baseline", "checkpoints"]}
ASKS = "Should I use Postgres or SQLite for this?"


def begun(**options):
    agent = working(**CAN, **options)
    agent.start()
    agent.edit()
    return agent


def test_open_work_is_continued_before_the_files_are_saved():
    agent = begun()
    assert agent.reply.checkpoints.may_wait
    reply = agent.end(unsaved=True, saved=None)
    assert (reply.order.do, reply.checkpoints.needed) == ("continue", False)


@pytest.mark.parametrize(("text", "outcome"), [(ASKS, "needs_you"), ("It is finished.", "done")])
def test_an_outcome_waits_for_the_checkpoint_and_names_its_changes(text, outcome):
    agent = begun()
    agent.todos(parse="completed" if outcome == "done" else "pending")
    reply = agent.end(text, turn="last", unsaved=True, saved=None)
    assert reply.checkpoints.needed
    assert (reply.order, reply.decisions, reply.notices) == (None, [], [])

    agent.saved = {"summary": "1 file changed, +2 -0"}
    agent.end(text, turn="last")
    assert (agent.last.outcome, agent.last.changes) == (outcome, "1 file changed, +2 -0")


@pytest.mark.parametrize("words", ["--check 'make test'", "--protect 'tests/*'"])
def test_a_task_with_a_check_or_a_protected_file_is_saved_at_each_stop(words):
    agent = Agent(**CAN)
    agent.command(f"Build the importer {words}")
    agent.start()
    agent.todos(parse="pending")
    agent.edit()
    assert not agent.reply.checkpoints.may_wait
    reply = agent.end(unsaved=True, saved=None)
    assert (reply.order, reply.checkpoints.needed) == (None, True)
