"""A fork has its origin's task, checks and frames. tests/v2 runs the class on OpenCode 2."""

import pytest

from tests.support.host import long
from tests.support.work import ASKS, CLAIM, actions, do_frame, plan, write


def finish(fork, steps, name):
    """Answer in the fork. It must be held to its frame, and to the check for the file `name`."""
    steps += [CLAIM, *do_frame("frame"), write(name), CLAIM]
    fork.send("SQLite")
    outcome = fork.ending()
    assert actions(fork.decisions()) == ["continue", "done"]
    results = fork.server.host.model.requests[-1].results
    assert not [result for result in results if result.startswith("Refused")]
    assert [check["command"] for check in outcome["checks"]] == [f"test -f {name}"]
    (fork.project / name).unlink()


def ask(session, name, number=1):
    """Give the session a task with a check, at which the agent asks a question."""
    session.goal(f"{session.id} {name} --check 'test -f {name}'")
    assert session.ending(number)["outcome"] == "needs_you"


class TestForks:
    def test_at_the_end_after_a_compaction_a_rename_and_by_way_of_an_unused_fork(self, session):
        steps = [plan("frame"), ASKS]
        session.script(steps)
        ask(session, "shed")
        if session.server.host.version == 2:
            steps.append(f"## Objective\n- Go on with the work. {session.id}")
        session.compact()
        fork = session.fork().fork()
        for each in (session, fork):
            each.request("PATCH", "", {"title": f"Renamed {each.id}"})

        finish(fork, steps, "shed")

    def test_at_an_earlier_message_or_before_the_origin_went_on(self, session):
        steps = [plan("frame"), ASKS, ASKS, ASKS]
        session.script(steps)
        ask(session, "shed")
        early = session.fork()
        session.send("Which is faster?")
        session.ending(2)
        ask(session, "barn", 3)
        used = session.fork()
        finish(used, steps, "barn")

        finish(early, steps, "shed")
        for origin in (session, used):
            finish(origin.fork(origin.id_of("Which is faster?")), steps, "shed")


@pytest.mark.parametrize("version", [1, *long(2)])
def test_plain_run_forks_in_a_new_process(make_host, version):
    host = make_host(version, level=None)
    host.model.script([ASKS, "", write("made"), CLAIM])
    first = host.run("--print-logs", "Make the file", env={"STACK_CHECK": "test -f made"})
    origin = host.decisions()[-1]["session"]
    host.run("--session", origin, "--fork", "SQLite", env={"STACK_AUTONOMY_LEVEL": "auto"})

    assert first.stderr.count("Running the check before any change: test -f made") == 1
    decisions = host.decisions()
    assert actions(decisions) == ["continue", "done"]
    assert decisions[-1]["session"] != origin
    assert decisions[-1]["proof"] == "proven"
