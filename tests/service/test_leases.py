"""A turn whose host has gone, or waits for the person, does not show as working."""

import fcntl

import pytest

from tests.support.daemon import Daemon, wait_for

AUTO = {"STACK_AUTONOMY_LEVEL": "auto"}


@pytest.fixture
def daemon(tmp_path):
    with Daemon(tmp_path) as daemon:
        yield daemon


def begin(daemon, session, lease):
    """Start a turn, and give the file whose closing is the host's end."""
    (daemon.state / "leases").mkdir(exist_ok=True)
    file = (daemon.state / "leases" / lease).open("w")
    fcntl.flock(file, fcntl.LOCK_EX)
    daemon.send("session.opened", session, env=AUTO, lease=lease)
    daemon.send("user.message", session, text="Write the parser", lease=lease)
    return file


def summary(daemon, session):
    return next(s for s in daemon.request("GET", "/v1/sessions") if s["session"] == session)


def state(daemon, session):
    return summary(daemon, session)["state"]


def test_only_the_running_turns_of_the_host_that_has_gone_are_stopped(daemon):
    with begin(daemon, "other", "bb"), begin(daemon, "killed", "aa") as killed:
        daemon.send("user.message", "finished", text="Hi", lease="aa")
        daemon.send("turn.ended", "finished", turn="t", text="Hello.", lease="aa")
        daemon.send("user.message", "moved", text="Write it", lease="aa")
        daemon.send("step.finished", "moved", tool="read", lease="bb")
        killed.close()
        wait_for(lambda: state(daemon, "killed") == "stopped")
        others = [state(daemon, name) for name in ("other", "finished", "moved")]
        assert others == ["working", "done", "working"]

        # Its last event was still on its way.
        daemon.send("step.finished", "killed", tool="read", lease="aa")
        wait_for(lambda: state(daemon, "killed") == "stopped")
        daemon.send("step.finished", "killed", tool="read", lease="bb")
        assert state(daemon, "killed") == "working"


def test_a_host_that_went_while_no_daemon_ran_is_noticed_and_a_live_one_is_left(daemon):
    with begin(daemon, "alive", "bb"):
        with begin(daemon, "gone", "aa"):
            daemon.kill()
        daemon.start()
        wait_for(lambda: state(daemon, "gone") == "stopped")
        assert state(daemon, "alive") == "working"


def test_a_turn_needs_you_while_it_or_its_subagent_waits_for_an_answer(daemon):
    with begin(daemon, "s1", "aa"):
        daemon.send("session.opened", "helper", parent="s1")
        daemon.send("question.changed", text="Which?\n- Red\n- Blue")
        daemon.send("question.changed", "helper", text="Allow bash: rm x")
        assert state(daemon, "s1") == "needs_you"
        assert summary(daemon, "s1")["question"] == "Which?\n- Red\n- Blue\n\nAllow bash: rm x"
        daemon.send("question.changed")
        assert summary(daemon, "s1")["question"] == "Allow bash: rm x"
        daemon.send("question.changed", "helper")
        assert state(daemon, "s1") == "working"
        daemon.send("question.changed", text="And now?")
    wait_for(lambda: state(daemon, "s1") == "stopped")
