"""spec-kit's `tasks.md`. Only items with a T-number are tasks, and a number may repeat.

Tasks run in order. Neighbours marked `[P]` run side by side, unless they name the same file.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from stackd.plans.plan import Reading, Task
from stackd.plans.readers import items
from stackd.text import plural

_NUMBER = r"T\d{1,5}(?:[a-z]|[.-]\d{1,3})?"
_NUMBERED = re.compile(rf"[*\[]*(?P<number>{_NUMBER})[*\]:.]*\s+(?P<title>.+)", re.IGNORECASE)
_PARALLEL = re.compile(r"((?:\[[^\]]{1,20}\]\s*)*?)\[P\]\s*", re.IGNORECASE)
_DEPENDS = re.compile(r"\bdepends on ([^)]{1,200})", re.IGNORECASE)
_FILE = re.compile(r"(?<![\w-])[\w-]+(?:\.[\w-]+)*\.[a-zA-Z]\w*|\b(?:Makefile|Dockerfile)\b")


def read(found: list[items.Item], file: Path) -> Reading | None:
    kept, others = [], []
    for item in _flattened(found):
        if match := _NUMBERED.fullmatch(item.title):
            kept.append((item, match))
        else:
            others.append(item.line)
    # One title such as "T1000 support" does not make a checklist spec-kit's.
    is_named_so = file.name.lower() == "tasks.md" and len(kept) > 1
    if len(kept) <= len(others) and not is_named_so:
        return None

    remarks, tasks, parallel = [], [], []
    if others:
        count = plural(len(others), "item")
        remarks.append(f"Left out for want of a T-number: {count}, the first on line {others[0]}.")
    for item, match in kept:
        task, mark = items.task(item, remarks), _PARALLEL.match(match["title"])
        task.title = mark[1] + match["title"][mark.end() :] if mark else match["title"]
        task.text = f"{task.text}\n\nSection: {item.heading}".strip() if item.heading else task.text
        tasks.append(task)
        parallel.append(bool(mark))
    numbers = [match["number"] for _, match in kept]
    implied = list(_order(tasks, numbers, parallel, [item.heading for item, _ in kept]))
    items.link(tasks, numbers, implied.__getitem__)
    return Reading("spec-kit", tasks, remarks)


def _flattened(found: list[items.Item]) -> Iterator[items.Item]:
    """A nested item with a T-number is a task of its own. Any other is its parent's text."""
    for item in found:
        inner = [each for each in _flattened(item.nested) if _NUMBERED.fullmatch(each.title)]
        theirs = {number for each in inner for number in (each.line, *each.body)}
        rest = [each for each in item.nested if each.line not in theirs]
        yield replace(
            item, nested=rest, body={n: line for n, line in item.body.items() if n not in theirs}
        )
        yield from inner


def _order(
    tasks: list[Task], numbers: list[str], parallel: list[bool], headings: list[str]
) -> Iterator[list[Task]]:
    """For each task, the earlier ones that it follows."""
    before: list[Task] = []
    group: list[Task] = []
    latest: dict[str, Task] = {}
    """In the group: the last task with each number, and the last that named each file."""
    for n, task in enumerate(tasks):
        if not (n and parallel[n] and parallel[n - 1] and headings[n] == headings[n - 1]):
            before, group, latest = group, [], {}
        files = _FILE.findall(task.title)
        named = re.findall(_NUMBER, " ".join(_DEPENDS.findall(task.title)), re.IGNORECASE)
        yield [latest[name] for name in map(str.lower, files + named) if name in latest] or before
        group.append(task)
        latest |= dict.fromkeys(map(str.lower, [*files, numbers[n]]), task)
