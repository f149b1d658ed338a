"""What a task's agent is told."""

from stackd.plans.plan import Plan, Task
from stackd.plans.schedule import Records
from stackd.plans.state import Record
from stackd.text import one_line

_MOST_RESULTS = 20
_MERGE_IS_STARTED = (
    "stackd has started that merge in your worktree. Mend the files so that both your work and"
    " theirs stand. Leave git alone: stackd commits."
)


def message(plan: Plan, records: Records, task: Task, record: Record, place: str) -> str:
    """A new session gets everything. One that goes on gets what is new."""
    if record.session and record.wording == task.wording:
        return record.message or "Go on with your task from where you were."
    parts = [f"Task {task.id}: {task.title}", task.text]
    parts += [f"It is done when `{command}` passes." for command in task.checks]
    parts.append(
        f"This is one task of the plan in {place}. Do only this one, and leave the plan's file as"
        " it is. You work in a git worktree of your own, and stackd commits and merges your files."
        " End by saying briefly what you did, for the tasks that follow."
    )
    followed = [(each, records.get(each.key)) for each in plan.followed(task)[-_MOST_RESULTS:]]
    results = [f"{each.id}:\n{_quoted(r.result or 'Done.')}" for each, r in followed if r]
    if results:
        parts.append("\n".join(["The tasks that it follows have landed. They reported:", *results]))
    if record.rounds > 1:
        parts.append("This task was begun earlier. The files from then are in the worktree.")
    parts += [f"Earlier:\n{_quoted(q)}\nThe user answered:\n{a}" for q, a in record.answers]
    answered = {text for _, text in record.answers}
    parts.append("" if record.message in answered else record.message)
    return "\n\n".join(filter(None, parts))


def conflict(paths: list[str]) -> str:
    found = f"Your work conflicts with tasks that landed meanwhile, in: {listed(paths)}."
    return f"{found} {_MERGE_IS_STARTED} Leave no conflict marker."


def markers(paths: list[str]) -> str:
    return f"Your work cannot land, as conflict markers are left in: {listed(paths)}. Resolve them."


def one_sided(paths: list[str], ours: str, theirs: str) -> str:
    return (
        f"In {listed(paths)} only one side of the merge is left, so work would be lost."
        f" `git show {ours[:12]}:PATH` shows yours, and `git show {theirs[:12]}:PATH` that of the"
        " other tasks. Keep both, or say why one must replace the other."
    )


def red(problem: str, output: str, merged: bool) -> str:
    if merged:
        where = f"This is with the tasks that landed meanwhile. {_MERGE_IS_STARTED}"
    else:
        where = "This is in a fresh checkout of your work, which has no file that git ignores."
    return "\n\n".join(
        filter(None, [f"Your work cannot land yet. {problem}", _quoted(output), where])
    )


def weakened(findings: list[str]) -> str:
    advice = "Put that back and mend the code. If you think that a test is wrong, stop and say why."
    return "\n".join(["Your work cannot land, as it weakens a check.", *findings, advice])


def _quoted(text: str) -> str:
    """So that neither the agent nor the guard takes it for an order of the user's."""
    return "\n".join(f"> {line}" for line in text.splitlines())


def listed(paths: list[str]) -> str:
    more = f" and {len(paths) - 20} more" if len(paths) > 20 else ""
    return ", ".join(one_line(path, 200) for path in paths[:20]) + more
