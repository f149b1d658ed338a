"""A plan in a terminal: its tasks before a run, and the summary after one."""

import os
from pathlib import Path

from stackd.plans.overview import LABELS, Overview, Status, TaskView
from stackd.text import one_line, plural, printable, shell_word

PROOFS = {
    "proven": "proven: red before, green on the merged files",
    "unbroken": "unbroken: green, but never seen red",
    "none": "no check, so on the agent's word",
}
_PARKED: tuple[Status, ...] = ("needs_you", "stuck", "limit", "error", "stopped")
_MOST_LISTED = 10


def command(now: Overview, verb: str, *words: str) -> str:
    """A `stackd plan` command that works in this folder."""
    file = Path(now.plan)
    name = os.path.relpath(file) if file.is_relative_to(Path.cwd()) else now.plan
    words = (name if name[0] != "-" else f"./{name}", *words)
    if verb == "answer" and words[1].startswith("-"):
        words = ("--", *words)
    return " ".join(map(shell_word, ["stackd", "plan", verb, *words]))


def listing(now: Overview) -> str:
    """What `plan show` prints."""
    lines = [f"{Path(now.plan).name}: {plural(len(now.tasks), 'task')} ({now.format})"]
    if now.branch:
        lines.append(f"Onto {now.branch}{', running now' * now.running}: {now.counts}")
    lines += [f"Every merge must pass: {one_line(check, 200)}" for check in now.checks]
    lines.append("")
    margin = max(len(LABELS[task.status]) for task in now.tasks) + 2
    unchecked = []
    for task in now.tasks:
        lines.append(f"{LABELS[task.status]:<{margin}}{_name(task)}")
        details = [f"after: {', '.join(task.after)}"] if task.after else []
        details += [f"check: {one_line(check, 300)}" for check in task.checks]
        if not task.checks and task.status not in ("done", "merged"):
            unchecked.append(task.id)
            details.append("no check")
        details += _details(now, task)
        lines += [" " * (margin + 2) + detail for detail in details]
    lines += ["", *now.remarks] if now.remarks else []
    if unchecked:
        rest = "only the plan's checks" if now.checks else "the agent's word alone"
        fix = "with `check:` under it, or " if not now.plan.lower().endswith(".json") else ""
        lines += [
            "",
            f"No check: {_some(unchecked)}. Such a task lands on {rest}.",
            f"Give one {fix}for the whole plan with `plan run --check CMD`.",
        ]
    return printable("\n".join(lines))


def summary(now: Overview) -> str:
    """What `plan run` prints at its end."""
    parts = ["\n".join([now.summary, *(f"  {line}" for line in now.evidence)])]
    if landed := [task for task in now.tasks if task.commit]:
        parts.append(_group(f"Landed on {now.branch}", now, landed))
    for status in _PARKED:
        if tasks := [task for task in now.tasks if task.status == status]:
            parts.append(_group(LABELS[status].capitalize(), now, tasks))
    if waiting := [task.id for task in now.tasks if task.status == "waiting"]:
        parts.append(f"Not started: {_some(waiting)}")
    cost = "the host reports no cost" if now.cost is None else f"${now.cost:,.2f}"
    last = [
        f"Spent on this plan: {now.tokens:,} tokens, {cost}. This run took {_time(now.seconds)}."
    ]
    if now.outcome != "done":
        last.append(f"To go on:   {command(now, 'run', *now.flags)}")
    if landed:
        branch = shell_word(now.branch or "")
        last += [f"To review:  git log -p HEAD..{branch}", f"To merge:   git merge {branch}"]
    return printable("\n\n".join([*parts, "\n".join(last)]))


def _group(title: str, now: Overview, tasks: list[TaskView]) -> str:
    lines = [title]
    for task in tasks:
        lines += [f"  {_name(task)}", *(f"    {line}" for line in _details(now, task))]
    return "\n".join(lines)


def _name(task: TaskView) -> str:
    return f"{task.id}: {one_line(task.title, 200)}"


def _details(now: Overview, task: TaskView) -> list[str]:
    remarks = [one_line(remark, 600) for remark in task.remarks]
    if task.commit:
        return [f"{task.commit[:10]}, {PROOFS[task.proof or 'none']}", *remarks]
    if task.status in ("waiting", "done"):
        return [f"Its unmerged work is in {task.worktree}"] if task.worktree else []
    # The bar keeps an agent's words from passing for a heading or a command of ours.
    asked = [f"│ {line}" for line in (task.question or "").splitlines() if line.strip()]
    lines = asked or [one_line(task.summary, 600), *(one_line(e, 300) for e in task.evidence[:8])]
    if task.worktree:
        lines.append(f"Its work is in {task.worktree}")
    if task.log and not asked:
        lines.append(f"Its log is {task.log}")
    if task.answered:
        lines.append("Your answer waits for the next run.")
    elif task.status in ("needs_you", "stuck"):
        verb, text = ("Answer", "YOUR ANSWER") if asked else ("Advise it", "YOUR ADVICE")
        lines.append(f"{verb}: {command(now, 'answer', task.id, text)}")
    if task.reason in ("tests_weakened", "tests_unchecked"):
        lines.append("Or accept the changed tests: run with --allow-test-changes")
    return [*lines, *remarks]


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more


def _time(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
