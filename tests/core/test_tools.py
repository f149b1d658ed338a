"""The frame tools, and who may change what."""

import json

import pytest

from stackd.frames.tree import MAX_DEPTH
from stackd.tools.catalog import TOOLS, manifest
from stackd.tools.dispatch import HANDLERS
from tests.support.core import Agent, checked, working


def test_every_tool_has_a_handler_and_the_two_profiles_fit_their_budgets():
    assert HANDLERS.keys() == TOOLS.keys()
    tools, system = manifest()["tools"], manifest()["system"]
    assert len(json.dumps(tools) + system) / 4 < 2400
    assert len(json.dumps([tool for tool in tools if tool["core"]]) + system) / 4 < 1000


def test_a_plan_is_worked_through_by_title_and_by_id():
    agent = Agent().user()
    agent.plan("Parser", "Docs")
    assert "<stack-context>" in agent.tool("frame_activate", sessionID="parser")
    agent.edit(path="parser.py")
    docs = agent.frame("Docs").id
    assert docs in agent.pop()
    assert "parser.py" in agent.tool("frame_activate", sessionID=docs)
    agent.pop(frameID=docs)
    assert agent.frame("Parser").unverified and agent.frame("Parser").steps > 0
    assert agent.project.tree["s1"].status == "in_progress"


@pytest.mark.parametrize(
    ("tool", "args", "advice"),
    [
        ("frame_push", {"title": "A"}, "successCriteria: Field required"),
        ("frame_push", {"title": 7, "successCriteria": "x"}, "Call stack_frame_push again"),
        ("frame_pop", {"status": "done", "results": "x"}, "'completed', 'failed' or 'blocked'"),
        ("frame_pop", {"status": "completed", "results": "x"}, "has open children"),
        ("frame_pop", {"status": "completed", "results": "x", "frameID": "Later"}, "activate"),
        ("frame_pop", {"status": "failed", "results": "x", "frameID": "Past"}, "already"),
        ("frame_activate", {"sessionID": "Past"}, "push a new frame"),
        ("frame_activate", {"sessionID": "Twin"}, "Use an id"),
        ("frame_activate", {"sessionID": "nothing"}, "stack_status"),
        ("frame_plan", {"title": "A", "successCriteria": "x", "parentSessionID": "Past"}, "open"),
        ("frame_plan_children", {"children": "A, B"}, "valid list"),
        ("frame_psuh", {}, "Did you mean stack_frame_push"),
        ("config", {"addPattern": "("}, "RE2"),
        ("wait", {}, "Give a command"),
    ],
)
def test_a_bad_call_changes_nothing_and_says_what_to_do(tool, args, advice):
    agent = Agent().user()
    agent.push("Past")
    agent.pop()
    agent.plan("Later", "Twin", "Twin")
    before = agent.tool("get_state")
    assert advice in agent.tool(tool, **args)
    assert agent.reply.refused
    assert agent.tool("get_state") == before


def test_nesting_has_a_limit():
    agent = Agent(level="manual").user()
    answers = [agent.push(f"Level {n}") for n in range(MAX_DEPTH + 1)]
    assert answers[-2].startswith("f_") and "deep at most" in answers[-1]


def test_invalidating_takes_planned_frames_and_warns_of_running_ones():
    agent = Agent().user()
    agent.push("Top")
    agent.push("Finished")
    agent.pop()
    agent.plan("Planned")
    agent.push("Running")
    assert "Running" in agent.tool("frame_invalidate", sessionID="Top", reason="Not needed")
    statuses = [agent.frame(t).status for t in ("Top", "Finished", "Planned", "Running")]
    assert statuses == ["invalidated", "completed", "invalidated", "in_progress"]


def test_a_frame_with_a_check_completes_only_on_the_files_as_they_are():
    agent = Agent(level="manual").user()
    agent.push("Parser", check="pytest -q")
    agent.checks["pytest -q"] = ("failed", "1 failed")
    assert "1 failed" in agent.pop()
    agent.checks.clear()
    agent.edit()
    agent.pop()
    assert agent.frame("Parser").verified and len(agent.ran) == 2


@pytest.mark.parametrize(
    ("check", "asked"),
    [
        ("echo hi && touch made", ["echo hi", "touch made"]),
        ("a; b | c || d & e\nf |& g", [*"abcdefg"]),
        ("grep 'a && b' \"c; d\" 2>&1", ["grep 'a && b' \"c; d\" 2>&1"]),
        ("CI=1 'rm' x", ["CI=1 'rm' x", "rm x"]),
        ("echo a\\>&rm x", ["echo a\\>", "rm x"]),
        ("test -n ${HOME}", ["test -n $HOME"]),
        ("echo $(touch made)", None),
        ('echo "`touch made`"', None),
        ("echo hi #'\ntouch made #'", None),
        ("(touch made)", None),
        ("cat <(touch made)", None),
        ("for f in a; do rm $f; done", None),
        ("$RUN x", None),
        ("echo 'open", None),
        ("curl https://me:[REDACTED]@example.com", None),
    ],
)
def test_permission_is_asked_for_each_command_or_the_check_is_refused(check, asked):
    agent = Agent().user()
    agent.push("Parser", check=check)
    assert [order.commands for order in agent.asked] == ([asked] if asked else [])
    assert len(agent.project.tree) == (2 if asked else 1)


def test_a_denied_check_makes_no_frame_and_never_runs():
    agent = Agent().user()
    agent.allow = False
    assert "does not allow" in agent.push("Parser", check="cat ../x >/etc/y 2>/dev/null")
    assert agent.asked[0].outside == ["../x", "/etc/y"]
    assert agent.stop() is None and agent.ran == []


def test_taking_over_a_frame_asks_for_its_check_again():
    first = Agent().user()
    frame = first.push("Parser", check="make")
    second = Agent("s2", first.project).user()
    second.allow = False
    assert "does not allow" in second.tool("frame_activate", sessionID=frame)
    second.allow = True
    second.tool("frame_activate", sessionID=frame)
    assert first.stop() is None and first.ran == []
    assert "completed" in second.pop()


def test_the_agent_cannot_change_the_level_to_get_out():
    assert "pinned" in checked().tool("autonomy", level="manual")
    agent = working()
    other = Agent("s2", agent.project).user()
    assert "level: manual" in other.tool("autonomy", level="manual")
    assert "level: auto" in other.tool("autonomy", reset=True)
    agent.stop()
    assert "user started" in agent.tool("autonomy", level="manual")
    assert "pushThreshold: 55" in agent.tool("autonomy", pushThreshold=55, level=None)
    assert "pushThreshold: 70" in other.tool("autonomy")


def test_wait_asks_permission_has_a_deadline_and_can_be_cancelled():
    agent = Agent().user()
    for status, words in (("passed", "passes"), ("elapsed", "deadline"), ("aborted", "cancelled")):
        agent.tool("wait", command="gh run view --exit-status", seconds=10**9)
        order = agent.reply.order
        assert (order.until, order.seconds) == ("command", 3600)
        assert words in agent.send("wait.finished", ref=order.ref, status=status).text
    assert len(agent.asked) == 3


def test_notes_on_a_frame_can_be_read_back():
    agent = Agent().user()
    frame = agent.push("Parser")
    agent.tool("add_artifact", artifact="grammar.txt")
    agent.tool("add_decision", decision="LL(1) is enough")
    assert "grammar.txt" in agent.tool("frame_summarize")
    agent.tool("frame_summarize", note="Lexer is in")
    assert "Lexer is in" in agent.tool("get_summary", sessionID=frame)
    assert "LL(1) is enough" in agent.tool("frame_details", frameID=frame)
    assert "LL(1) is enough" in agent.tool("tree", showDetails=True)
    state = json.loads(Agent("s2", agent.project).tool("get_state"))
    assert state["frames"][frame]["artifacts"] == ["grammar.txt"]


def test_an_undone_turn_no_longer_counts_and_a_redo_brings_it_back():
    agent = Agent().user(message="m1")
    agent.push("Earlier")
    agent.stop(finish="aborted")
    agent.user("continue", message="m2").pop()
    agent.plan("Later")
    agent.todos(parse="pending")
    agent.send("turn.undone", message="m2")
    assert [agent.frame(t).status for t in ("Earlier", "Later")] == ["in_progress", "invalidated"]
    assert agent.state.todos == []
    agent.send("turn.undone")
    assert [agent.frame(t).status for t in ("Earlier", "Later")] == ["completed", "planned"]
    agent.send("turn.undone", message="m1")
    agent.user("Fix the typo in the README").edit()
    assert agent.stop("Fixed.") is None and agent.last.outcome == "done"


def test_imported_work_is_not_open_until_it_is_activated():
    agent = Agent()
    old = [
        {"sessionID": "s1", "status": "in_progress", "title": "Old"},
        {"sessionID": "plan-1", "parentSessionID": "s1", "status": "planned", "title": "Docs"},
        {"sessionID": "a", "parentSessionID": "b", "status": "planned"},
        {"sessionID": "b", "parentSessionID": "a", "status": "planned"},
    ]
    agent.send("frames.imported", frames=old)
    assert agent.user().stop() is None
    assert "4 frames" in agent.tool("tree")
    agent.tool("frame_activate", sessionID="plan-1")
    assert "Docs" in agent.stop()


def test_archiving_leaves_limits_and_checks():
    agent = checked()
    agent.push("Parser")
    agent.stop()
    agent.send("frames.archived")
    assert "FAILED" in agent.stop()
    assert agent.state.spent.continuations == 2 and len(agent.project.tree) == 1


def test_a_turn_that_background_work_started_is_not_the_users():
    agent = working()
    agent.end(background=1)
    assert "user started" in agent.tool("autonomy", level="manual")
    assert "level: manual" in agent.user("Switch to manual").tool("autonomy", level="manual")


def test_a_frame_named_in_the_wrong_argument_ends_no_other_frame():
    agent = Agent().user()
    agent.push("Parser")
    agent.plan("Docs")
    assert "sessionID?" in agent.tool("frame_invalidate", frameID="Docs", reason="Not needed")
    assert "frameID?" in agent.pop("failed", sessionID="Docs")
    assert agent.frame("Parser").status == "in_progress"


@pytest.mark.parametrize(
    ("check", "outside"),
    [
        ("cat ${HOME}/notes", ["~/notes"]),
        ("echo hi>../made", ["../made"]),
        ("make &> /dev/null && ls", []),
        ("echo hi &>log touch made", None),
        ("echo a\\ ; ls", None),
    ],
)
def test_paths_outside_are_asked_for_however_they_are_written(check, outside):
    agent = Agent().user()
    agent.push("Parser", check=check)
    assert (None if agent.reply.refused else agent.asked[0].outside) == outside
