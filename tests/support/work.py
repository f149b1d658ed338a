"""Pieces of scripts, and readings of a session, that the tests on a real host share."""

import json

from stackd.host.opencode import rehearsal
from stackd.host.scripted import call
from tests.support.host import wait_for

QUESTION = call(
    "question",
    questions=[
        {
            "question": "Which database?",
            "header": "Database",
            "options": [{"label": name, "description": name} for name in ("Postgres", "SQLite")],
        }
    ],
)
EARLY_STOP = "I have made a start."
CLAIM = "All done, tests pass."
ASKS = "Postgres or SQLite for this?"


def todos(*statuses):
    items = [
        {"content": f"Part {number}", "status": status, "priority": "high"}
        for number, status in enumerate(statuses, 1)
    ]
    return call("todowrite", todos=items)


def write(name, text="text\n"):
    return call("write", filePath=name, content=text)


def plan(*titles):
    children = [{"title": title, "successCriteria": f"{title} exists"} for title in titles]
    return call("stack_frame_plan_children", children=children)


def do_frame(title):
    return [
        call("stack_frame_activate", sessionID=title),
        write(title),
        call("stack_frame_pop", status="completed", results=f"Wrote {title}"),
    ]


def two_frames_with_an_early_stop():
    first, second = "first.txt", "second.txt"
    return [plan(first, second), *do_frame(first), EARLY_STOP, *do_frame(second), "Both exist."]


def finish_todos():
    return [write("made.txt"), todos("completed"), "It is finished."]


def actions(decisions):
    """What was decided at each stop: the outcome if there was one, or else the action."""
    return [
        d.get("outcome") or d["action"] for d in decisions if d["action"] not in ("push", "pop")
    ]


def config_file(project, name, text):
    """Write a file in the project's .opencode folder."""
    rehearsal.settle(project / ".opencode")
    file = project / ".opencode" / name
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)


def standing_check(session, command):
    """Give the session's project a trusted policy with this check."""
    config_file(session.project, "stack.toml", f"[checks]\ncommands = [{json.dumps(command)}]\n")
    session.stackd("trust", "--yes")


def pid_in(file):
    return int(wait_for(lambda: file.exists() and file.read_text().strip(), file.name))
