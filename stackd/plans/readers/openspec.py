"""OpenSpec's `tasks.md`: a checklist numbered 1.1, 1.2, 2.1, which runs in order."""

import re

from stackd.plans.plan import Reading
from stackd.plans.readers import items

_NUMBERED = re.compile(r"\**(?P<number>\d{1,4}(?:\.\d{1,4}){1,4}[a-z]?)[.:)]?\**\s+(?P<title>.+)")


def read(found: list[items.Item]) -> Reading | None:
    numbered = [_NUMBERED.fullmatch(item.title) for item in found]
    if sum(map(bool, numbered)) * 2 <= len(found):
        return None
    remarks: list[str] = []
    tasks = [items.task(item, remarks) for item in found]
    for task, item, match in zip(tasks, found, numbered, strict=True):
        task.title = match["title"] if match else task.title
        task.text = f"{task.text}\n\nSection: {item.heading}".strip() if item.heading else task.text
    items.link(tasks, [match["number"] if match else "" for match in numbered])
    return Reading("OpenSpec", tasks, remarks)
