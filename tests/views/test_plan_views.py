"""A plan in `status`, `tree`, `watch` and the live table. Its report is with the other reports."""

import io
import json
import os

from rich.console import Console

from stackd.plans import overview, store
from stackd.views.plan_progress import Board
from tests.support.plans import a_night


def test_status_has_each_parked_task_with_its_command_and_no_session_of_a_worktree(
    stackd, home, send
):
    night = a_night(home)
    send("session.opened", project=night.tasks[2].worktree)
    entries = json.loads(stackd("status", "--json", "--all"))["summary"]["entries"]
    assert [entry["group"] for entry in entries] == ["needs_you", "needs_you", "stuck"]
    assert "2 merged" in entries[1]["summary"]
    assert entries[0]["question"] == "Which?\n1. <b>TOML</b>\n2. YAML"
    assert entries[0]["command"] == f"cd {home} && stackd plan answer plan.md ask 'YOUR ANSWER'"

    assert "stackd plan run plan.md --jobs=2" in stackd("plan", "answer", "plan.md", "ask", "-1")
    entries = json.loads(stackd("status", "--json"))["summary"]["entries"]
    assert entries[0]["command"] == f"cd {home} && stackd plan run plan.md --jobs=2"


def test_tree_and_watch_show_the_tasks_under_the_plan(stackd, home):
    a_night(home)
    root, *tasks = json.loads(stackd("tree", "--json"))
    assert {frame["parent"] for frame in tasks} == {root["id"]}
    assert [f["status"] for f in tasks] == ["completed"] * 2 + ["blocked"] * 2 + ["planned"]
    assert tasks[0]["verified"] and "└─ ○ Make last" in stackd("tree")
    watched = stackd("watch")
    assert "2 merged, 1 needs you" in watched and "Which?" in watched


def test_a_plan_whose_run_was_killed_is_not_shown_as_running(stackd, home):
    night = a_night(home)
    night.running, night.outcome, night.tasks[4].status = True, None, "running"
    overview.save(store.Store.latest(home / "plan.md"), night)
    lock = store.claim(home / "plan.md")
    assert "Still working" in stackd("status")
    os.close(lock)
    assert "Its run was cut short." in stackd("status")
    assert overview.last_runs()[0].tasks[4].status == "stopped"


def test_the_live_table_keeps_what_needs_the_user_when_the_terminal_is_small(home):
    console = Console(file=io.StringIO(), width=80, height=6)
    board = Board(console)
    board.update(a_night(home))
    console.print(board)
    rows = console.file.getvalue().splitlines()
    assert [row.split()[0] for row in rows] == ["stackd/plan:", "needs", "stuck", "…"]
