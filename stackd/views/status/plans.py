"""A plan in the summary: an entry for each task that needs the user, and one for the whole."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from stackd.plans import saved
from stackd.text import plural, shell_word
from stackd.views.status.summary import GROUPS, Entry, Group


def entries() -> list[Entry]:
    found = []
    for plan in saved.overviews():
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            found += list(_entries(plan))
    return found


def _entries(plan: dict[str, Any]) -> Iterator[Entry]:
    file, project = Path(plan["plan"]), str(plan["project"])
    name = str(file.relative_to(project) if file.is_relative_to(project) else file)

    def entry(group: Group, title: str, summary: str, action: str, *words: str) -> Entry:
        command = f"cd {shell_word(project)} && {' '.join(map(shell_word, words))}"
        at, host = round(plan["at"] * 1000), str(plan["host"])
        return Entry(group, title, project, at, str(summary), action, command, host=host)

    parked = [task for task in plan["tasks"] if task["status"] in ("needs_you", "stuck")]
    unanswered = [task for task in parked if not task["answered"]]
    for task in unanswered:
        question, title = str(task["question"] or ""), f"{file.name}, {task['id']}: {task['title']}"
        action, text = ("Answer", "YOUR ANSWER") if question else ("Advise it", "YOUR ADVICE")
        words = "stackd", "plan", "answer", name, task["id"], text
        summary = "" if question else task["summary"]
        yield entry(task["status"], title, summary, action, *words)._replace(question=question)

    title, outcome = f"The plan {file.name}", plan["outcome"]
    landed = [task for task in plan["tasks"] if task["commit"]]
    so_far = f"{plural(len(landed), 'task')} of {len(plan['tasks']):,} landed on {plan['branch']}."
    again = "stackd", "plan", "run", name, *plan["flags"]
    if plan["running"]:
        yield entry("working", title, so_far, "Watch it", "stackd", "watch")
    elif outcome == "done":
        proven = landed and all(task["proof"] == "proven" for task in landed)
        merge = "git", "merge", plan["branch"]
        yield entry("proven" if proven else "unproven", title, so_far, "Merge it", *merge)
    elif len(unanswered) < len(parked):
        yield entry(
            "needs_you", title, f"An answer waits for its next run. {so_far}", "Go on", *again
        )
    elif outcome in GROUPS:
        action = "After your answers, go on" if unanswered else "Go on"
        yield entry(outcome, title, plan["summary"], action, *again)
