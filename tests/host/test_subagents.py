"""A subagent answers to its caller: stackd never wakes it, and waits for one in the background."""

import threading

import pytest

from stackd.host.scripted import call, say, subagent
from tests.support.host import wait_for
from tests.support.work import EARLY_STOP, actions, finish_todos, plan, todos

REPORT = "The fault is in line 12."
HELPER = {"helper": {"mode": "subagent", "permission": {"todowrite": "allow"}}}


def delegate(model, prompt):
    """A call of a subagent that returns with work open, and that subagent's script."""
    child = model.script([todos("pending"), plan("Look further"), REPORT], when=prompt)
    return call("task", description="Search", prompt=prompt, subagent_type="helper"), child


def assert_only_the_caller_went_on(caller, child):
    assert REPORT in caller.requests[2].results[-1]
    assert "Part 1" in child.requests[1].results[0]
    assert len(child.requests) == 3
    assert len(caller.requests) == 6


def test_a_subagent_with_open_work_is_not_woken_and_its_report_arrives(case):
    case.configure(agent=HELPER)
    task, child = delegate(case.model, f"Search {case.name}")
    session, caller = case.start([todos("pending"), task, EARLY_STOP, *finish_todos()])
    session.outcome()

    assert actions(session.decisions()) == ["continue", "done"]
    assert_only_the_caller_went_on(caller, child)


@pytest.mark.long
def test_the_same_holds_under_plain_run(make_host):
    host = make_host(config={"agent": HELPER})
    task, child = delegate(host.model, "Search the code")
    caller = host.model.script([todos("pending"), task, EARLY_STOP, *finish_todos()])
    host.run("Mend it")

    assert_only_the_caller_went_on(caller, child)


def in_background(case, until):
    case.model.script([say(REPORT, until=until)], when=f"Search {case.name}")
    return [todos("pending"), subagent(f"Search {case.name}", background=True), EARLY_STOP]


def test_background_work_is_waited_for_and_the_stop_decided_again(case):
    finished = threading.Event()
    session, script = case.start([*in_background(case, finished), EARLY_STOP, *finish_todos()])
    wait_for(lambda: actions(session.decisions()))
    assert actions(session.decisions()) == ["wait"]
    assert len(script.requests) == 3

    finished.set()
    session.outcome()
    assert REPORT in script.requests[3].text
    assert actions(session.decisions()) == ["wait", "continue", "done"]


def test_the_wait_for_background_work_has_a_deadline(case):
    case.policy("[waiting]\nbackground_seconds = 1\n")
    session, _ = case.start([*in_background(case, threading.Event()), *finish_todos()])
    session.outcome()

    assert actions(session.decisions())[:2] == ["wait", "continue"]
    assert (case.project / "made.txt").exists()
