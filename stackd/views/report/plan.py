"""The report on a plan: its outcome, its tasks over time with their dependencies, and each task."""

from collections.abc import Iterator
from pathlib import PurePath

from stackd.plans.overview import LABELS, Overview, TaskView
from stackd.plans.state import Span
from stackd.text import one_line, plural
from stackd.views import wording
from stackd.views.plan import PROOFS
from stackd.views.report import page
from stackd.views.report.markup import Html, prose, section, tag
from stackd.views.report.timeline import Timeline

_ROW, _BAR = 28, 16
_MINUTE_MS = 60_000
_TONES = {"merged": "done", "done": "stopped", "waiting": "stopped"}
_KEYS = {
    "done": "Work that landed",
    "running": "At work",
    "needs_you": "Needs you",
    "stuck": "Stuck, at a limit or failed",
    "push": "Merge checked",
}


def render(plan: Overview) -> str:
    state, name = plan.outcome or "working", PurePath(plan.plan).name
    facts = [PurePath(plan.project or "").name, f"onto {plan.branch}", plan.host or ""]
    cost = "" if plan.cost is None else f", {wording.dollars(plan.cost)}"
    lines = [
        *plan.evidence,
        *(f"Every merge had to pass `{check}`." for check in plan.checks),
        f"{wording.amount(plan.tokens)} tokens{cost}.",
    ]
    verdict = tag(
        "div",
        f"panel verdict {state}",
        tag("strong", "", wording.STATES[state]),
        tag("p", "", prose(plan.summary or f"Still running: {plan.counts}.")),
        tag("ul", "evidence", (tag("li", "", prose(line)) for line in lines)),
    )
    header = tag("header", "", tag("p", "lead", " · ".join(facts)), tag("h1", "", name), verdict)
    tasks = section("Tasks", "", (_task(number, task) for number, task in enumerate(plan.tasks)))
    title = f"{wording.STATES[state]}: {one_line(name)}"
    return page.document(title, [header, _chart(plan), tasks], plural(len(plan.tasks), "task"))


def _chart(plan: Overview) -> Html | None:
    rows = [(number, task) for number, task in enumerate(plan.tasks) if task.status != "done"]
    times = {t.id: [_times(span, plan) for span in t.spans] for _, t in rows if t.spans}
    if not times:
        return None
    # A long span is no silence.
    spans = (span for each in times.values() for span in each)
    timeline = Timeline(at for start, end in spans for at in (*range(start, end, _MINUTE_MS), end))
    middle = {task.id: row * _ROW + _ROW // 2 for row, (_, task) in enumerate(rows)}
    drawn = [
        timeline.backdrop(),
        (
            _link(before, task.id, times, middle, timeline)
            for _, task in rows
            for before in task.after
        ),
        (bar for _, task in rows for bar in _bars(task, plan, middle[task.id], timeline)),
        timeline.veils(),
    ]
    names = (tag("a", "", one_line(task.title), href=f"#task-{number}") for number, task in rows)
    chart = tag("svg", "", drawn, height=len(rows) * _ROW, role="img", aria_label="Tasks over time")
    keys = (tag("span", f"key {tone}", label) for tone, label in _KEYS.items())
    body = tag("span"), timeline.axis(), tag("nav", "", names), chart, tag("figcaption", "", keys)
    lead = "A line runs from each task to those that follow it."
    return section("Tasks over time", lead, tag("figure", "panel schedule", body))


def _times(span: Span, plan: Overview) -> tuple[int, int]:
    return round(span.start * 1000), round((span.end or plan.at) * 1000)


def _bars(task: TaskView, plan: Overview, middle: int, timeline: Timeline) -> Iterator[Html]:
    for span in task.spans:
        start, end = _times(span, plan)
        work = span.kind == "work"
        tip = f"{task.id}: {'work' if work else 'merge'}, {wording.duration(end - start)}"
        tone = _TONES.get(task.status, task.status) if work else "push"
        box = {"y": middle - _BAR // 2, "height": _BAR, **timeline.extent(start, end)}
        yield tag("rect", f"bar {tone}", tag("title", "", tip), rx=3, **box)


def _link(
    before: str,
    task: str,
    times: dict[str, list[tuple[int, int]]],
    middle: dict[str, int],
    timeline: Timeline,
) -> Html | None:
    """From where the earlier task ended to where the later began, or else to the right edge."""
    if before not in middle:
        return None
    left = f"{timeline.place(times[before][-1][1]) if before in times else 100:.2f}%"
    right = f"{timeline.place(times[task][0][0]) if task in times else 100:.2f}%"
    top, bottom = middle[before], middle[task]
    return tag(
        "g",
        "link" if task in times else "link pending",
        tag("title", "", f"{task} follows {before}"),
        tag("line", x1=left, x2=left, y1=top, y2=bottom),
        tag("line", x1=left, x2=right, y1=bottom, y2=bottom),
        tag("circle", cx=right, cy=bottom, r=2.5),
    )


def _task(number: int, task: TaskView) -> Html:
    landed = (
        f"Landed as `{task.commit[:10]}`, {PROOFS[task.proof or 'none']}." if task.commit else ""
    )
    lines = [
        landed or ("" if task.question else task.summary),
        *([f"After {', '.join(task.after)}."] if task.after else []),
        *(f"Check: `{check}`" for check in task.checks),
        *task.evidence,
        *task.remarks,
        *([f"Its work is in `{task.worktree}`"] if task.worktree else []),
    ]
    asked = tag("blockquote", "", tag("small", "", "The agent asks"), task.question)
    return tag(
        "div",
        f"panel task {_TONES.get(task.status, task.status)}",
        tag("h3", "", task.title, " ", tag("small", "", f"{task.id} · {LABELS[task.status]}")),
        tag("ul", "evidence", (tag("li", "", prose(line)) for line in lines if line)),
        asked if task.question else None,
        id=f"task-{number}",
    )
