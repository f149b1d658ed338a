"""Frames outlast their process and their session, as the Stack plugin's users expect."""

import json
import shutil

import pytest

from stackd.host.scripted import call
from tests.support.frames import activate, context, mirror, noise, pop, titles, tree
from tests.support.wire import cache_breaks, unpaired
from tests.support.work import EARLY_STOP, do_frame, plan, write

MARKERS = [
    "=== STACK PLUGIN INITIALIZED ===",
    "CHAT.MESSAGE",
    "Context generated",
    "Frame context injected",
]
QUESTION = "Postgres or SQLite for this?"


def statuses(state):
    return {frame["title"]: frame["status"] for frame in state["frames"].values()}


@pytest.mark.timeout(360)
def test_plain_runs_resume_with_their_context_and_folds_and_leave_the_mirror_current(host):
    first = host.model.script(
        [
            plan("schema", "queries", "backup"),
            *(activate("schema"), noise("alpha"), EARLY_STOP, write("schema"), pop("Two tables")),
            *(activate("queries"), QUESTION),
        ]
    )
    run = host.run("--print-logs", "Build the store")
    assert [marker for marker in MARKERS if marker not in run.stderr] == []
    assert [marker for marker in MARKERS if marker in run.stdout] == []
    state = mirror(host.project)
    (session,) = state["rootFrameIDs"]
    assert state["frames"][state["activeFrameID"]]["title"] == "queries"
    assert statuses(state) == {
        "Build the store": "in_progress",
        "schema": "completed",
        "queries": "in_progress",
        "backup": "planned",
    }
    assert host.execute("git", "status", "--porcelain").stdout == "?? schema\n"
    assert "ALPHA" in first.requests[5].text and "ALPHA" not in first.requests[6].text

    script = host.model.script([write("queries"), pop("In SQL"), activate("backup"), QUESTION])
    host.run("--continue", "SQLite")
    given = context(script.requests[0].last)
    assert (titles(given, "current"), titles(given, "sibling")) == (["queries"], ["schema"])
    assert statuses(mirror(host.project))["queries"] == "completed"

    host.stackd("stop")
    script = host.model.script([EARLY_STOP, write("backup"), pop(), "It is built."])
    host.run("--session", session, "SQLite")
    assert titles(context(script.requests[0].last), "current") == ["backup"]
    assert "Automatic continuation" in script.requests[1].last
    assert host.decisions(session)[-1]["outcome"] == "done"
    assert statuses(mirror(host.project))["backup"] == "completed"

    assert cache_breaks(host.model.requests) == [6], "Only the fold breaks the cache"
    assert not any(unpaired(request) for request in host.model.requests)


def test_a_new_session_sees_the_frames_until_the_mirror_is_deleted(case):
    case.start([plan("schema", "queries"), *do_frame("schema"), QUESTION])[0].outcome()

    session, script = case.start([call("stack_tree"), call("stack_get_state"), "That is all."])
    assert session.outcome()["outcome"] == "done", "Another session's frame is not its work"
    drawn, state = script.requests[-1].results
    assert "├─ ✓ schema" in drawn and "└─ ○ queries" in drawn
    case.stackd("status")  # The daemon answers once it has written the mirror.
    before, after = json.loads(state)["frames"], mirror(case.project)["frames"]
    assert before.pop(session.id)["status"] == "in_progress"
    assert after.pop(session.id)["status"] == "completed"
    assert before == after
    assert "<stack-context>" not in script.requests[-1].text

    shutil.rmtree(case.project / ".opencode" / "stack")
    session, script = case.start([plan("index"), QUESTION])
    session.outcome()
    case.stackd("status")
    fresh = {script.when: "in_progress", "index": "planned"}
    assert statuses(mirror(case.project)) == fresh
    assert list(tree(case.host, case.project)) == list(fresh)
