"""The report's section on scores: a small chart for each heuristic, against its threshold."""

from collections.abc import Iterable

from stackd.core.wording import gist
from stackd.text import plural
from stackd.views import wording
from stackd.views.report.markup import Html, section, tag
from stackd.views.report.story import Story

_COLUMNS = 1000
_HEIGHT = 56
_MEANINGS = {
    "failure_boundary": "commands fail in a row",
    "context_switch": "your message is another task",
    "complexity": "many todos and files in one frame",
    "duration": "the frame runs long",
    "goal_completion": "the frame’s check passes; auto waits for the turn to end",
    "stagnation": "steps repeat",
    "context_overflow": "the context window fills up",
}


def render(story: Story) -> Html:
    if not story.samples:
        why = "No scored step is on record. None is scored at the manual level or in a pause."
        return section("Scores", why)
    charts, quiet = [], []
    for side, names in wording.SIDES.items():
        for name in names:
            if any(sample.scores.get(name) for sample in story.samples):
                charts.append(_chart(story, side, name))
            elif any(name in sample.scores for sample in story.samples):
                quiet.append(f"`{name}`")
    lead = (
        "Each heuristic is scored from 0 to 100 after every step, and may fire at the dashed line."
    )
    if quiet:
        lead += f" These stayed at 0: {', '.join(quiet)}."
    figure = tag("figure", "panel", story.timeline.axis(), charts) if charts else None
    return section("Scores", lead, figure)


def _chart(story: Story, side: str, name: str) -> Html:
    timeline, samples = story.timeline, story.samples
    places = [timeline.place(sample.at) for sample in samples]
    values = [sample.scores.get(name, 0) for sample in samples]
    limits = [sample.thresholds[side] for sample in samples]
    line = _steps(zip(places, values, strict=True), 0)
    paths = (
        tag("path", "area", d=f"{line}V100H0Z"),
        tag("path", "line", d=line),
        tag("path", "threshold", d=_steps(zip(places, limits, strict=True), limits[0])),
    )
    fired = [
        decision
        for decision in story.decisions
        if (decision.session, decision.action, decision.reason)
        == (story.summary.session, side, name)
    ]
    dots = (
        tag(
            "circle",
            "",
            tag("title", "", f"{wording.headline(decision)}: {gist(decision)}"),
            cx=f"{timeline.place(decision.at):.2f}%",
            cy=f"{100 - decision.scores.get(name, 0)}%",
            r=4,
        )
        for decision in fired
    )
    plot = tag("svg", "plot", paths, viewBox=f"0 0 {_COLUMNS} 100", preserveAspectRatio="none")
    facts = f"peak {max(values)} · {side} threshold {limits[-1]}"
    count = tag("b", "", f" · fired {plural(len(fired), 'time')}") if fired else None
    body = (timeline.backdrop(), plot, timeline.veils(), dots)
    return tag(
        "div",
        f"score {side}",
        tag(
            "p",
            "",
            tag("span", "", tag("code", "", name), " ", _MEANINGS.get(name)),
            tag("span", "", facts, count),
        ),
        tag("svg", "", body, height=_HEIGHT, role="img", aria_label=f"{name}: {facts}"),
    )


def _steps(points: Iterable[tuple[float, int]], first: int) -> str:
    """A path in steps. However many points share a column, its peak and its last value show."""
    columns: dict[int, tuple[int, int]] = {}
    for place, value in points:
        column = round(place * _COLUMNS / 100)
        columns[column] = max(value, columns.get(column, (0, 0))[0]), value
    path, level = [f"M0 {100 - first}"], first
    for column, (peak, last) in sorted(columns.items()):
        if (peak, last) != (level, level):
            path.append(f"H{column}V{100 - peak}" + (f"V{100 - last}" if last != peak else ""))
            level = last
    return "".join([*path, f"H{_COLUMNS}"])
