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
