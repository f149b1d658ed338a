"""Ralph's `prd.json`: user stories, by `dependsOn` or, in a file without any, by `priority`."""

import math
from itertools import pairwise

from stackd.plans.plan import Mistake, Reading, Task
from stackd.plans.readers.documents import Entry

_NO_PRIORITY = math.inf


def read(document: Entry) -> Reading | None:
    if document.get("userStories") is None:
        return None
    stories = document.entries("userStories")
    tasks = [_task(story) for story in stories]
    for task in tasks:
        task.section = document.line_of_text("branchName")
    if all(story.get("dependsOn") is None for story in stories):
        for earlier, task in pairwise(sorted(tasks, key=lambda task: task.rank)):
            task.after = [earlier.id]
    return Reading("prd.json", tasks)


def _task(story: Entry) -> Task:
    passes = story.text("passes").lower()
    if passes not in ("", "true", "false"):
        raise Mistake(story.line, '"passes" must be true or false.')
    priority = story.text("priority") or _NO_PRIORITY
    try:
        rank = float(priority)
    except ValueError:
        raise Mistake(story.line, '"priority" must be a number.') from None
    text = story.sections(description="", acceptanceCriteria="Acceptance criteria", notes="Notes")
    return Task(
        story.id(),
        story.line_of_text("title"),
        story.line,
        "\n\n".join(text),
        story.texts("dependsOn"),
        mark="done" if passes == "true" else "open",
        rank=rank,
    )
