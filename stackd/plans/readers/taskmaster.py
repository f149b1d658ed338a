"""Task Master's `tasks.json`: the tasks of one tag. Subtasks are part of their task's text."""

import json
from contextlib import suppress
from pathlib import Path

from stackd.config import disk
from stackd.errors import UserError
from stackd.plans.plan import Mark, Mistake, Reading, Task
from stackd.plans.readers.documents import Entry
from stackd.text import one_line

_MARKS: dict[str, Mark] = {
    "": "open",
    "pending": "open",
    "in-progress": "open",
    "done": "done",
    "completed": "done",
    "cancelled": "cancelled",
    "deferred": "deferred",
    "blocked": "deferred",
    "review": "deferred",
}
_RANKS = {"critical": -2, "high": -1, "low": 1}


def read(document: Entry, file: Path) -> Reading | None:
    # Older files have no tags.
    pairs = [("master", document)] if isinstance(document.get("tasks"), list) else document.pairs
    tags = {n: tag for n, tag in pairs if isinstance(tag, Entry) and tag.get("tasks") is not None}
    if not tags:
        return None
    name = next((n for n in (_current_tag(file), "master") if n in tags), None)
    if name is None and len(tags) > 1:
        fix = "Choose one with `task-master use-tag`."
        raise Mistake(1, f"it has the tags {one_line(', '.join(tags), 300)}. {fix}")
    name = name or next(iter(tags))
    tasks = [_task(entry) for entry in tags[name].entries("tasks")]
    for task in tasks:
        task.section = name
    others = f'This is the tag "{one_line(name)}". `task-master use-tag` chooses another.'
    return Reading("Task Master", tasks, [others] if len(tags) > 1 else [])


def _current_tag(file: Path) -> str:
    with suppress(UserError, ValueError, LookupError, TypeError, RecursionError):
        state = disk.read(file.resolve().parent.parent / "state.json", 2**20)
        return str(json.loads(state or b"")["currentTag"])
    return ""


def _task(entry: Entry) -> Task:
    status = entry.text("status").lower()
    if status not in _MARKS:
        known = ", ".join(filter(None, _MARKS))
        raise Mistake(entry.line, f'the status "{one_line(status)}" is none of: {known}.')
    text = _described(entry)
    for number, subtask in enumerate(entry.entries("subtasks"), 1):
        state = f" ({said})" if (said := subtask.text("status")) else ""
        text += [f"Subtask {number}{state}: {subtask.text('title')}", *_described(subtask)]
    name = entry.id()
    # "4.2" is a subtask of task 4.
    needed = [each.partition(".")[0] for each in entry.texts("dependencies")]
    own = [each for each in entry.texts("dependencies") if each.startswith(f"{name}.")]
    return Task(
        name,
        entry.line_of_text("title"),
        entry.line,
        "\n\n".join(text),
        [each for each in needed if not (own and each == name)],
        mark=_MARKS[status],
        rank=_RANKS.get(entry.text("priority").lower(), 0),
    )


def _described(entry: Entry) -> list[str]:
    return entry.sections(description="", details="Details", testStrategy="How to test it")
