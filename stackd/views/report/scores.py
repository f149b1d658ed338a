"""The report's section on scores: a small chart for each one that made stackd step in."""

from collections.abc import Iterable

from stackd.core.wording import gist
from stackd.events.outbound import Decision
from stackd.text import plural
from stackd.views import wording
from stackd.views.report.markup import Html, section, tag
from stackd.views.report.story import Story

_COLUMNS = 1000
_HEIGHT = 56
_MEANINGS = {
    "failure_boundary": "Commands fail in a row",
    "context_switch": "Your message is another task",
    "complexity": "Many todos and files in one frame",
    "duration": "The frame runs long",
    "goal_completion": "The frame’s check passes",
    "stagnation": "Steps repeat",
    "context_overflow": "The context window fills up",
}


def render(story: Story) -> Html | None:
    charts = [
        _chart(story, side, name, fired)
        for side, names in wording.SIDES.items()
        for name in names
        if (fired := _caused(story, side, name))
        and len({sample.scores.get(name, 0) for sample in story.samples}) > 1
    ]
    if not charts:
        return None
    lead = "Each is scored from 0 to 100 after every step. At the dashed line stackd steps in."
    figure = tag("figure", "panel", story.timeline.axis(), charts)
    return section("What made stackd step in", lead, figure)


def _caused(story: Story, side: str, name: str) -> list[Decision]:
    """The session's decisions that this score caused."""
    wanted = (story.summary.session, side, name)
    return [
        decision
        for decision in story.decisions
        if (decision.session, decision.action, decision.reason) == wanted
        and wording.score(decision)
    ]


def _chart(story: Story, side: str, name: str, fired: list[Decision]) -> Html:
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
    facts = f"peak {max(values)} · threshold {limits[-1]}"
    count = tag("b", "", f" · stepped in {plural(len(fired), 'time')}")
    title = _MEANINGS.get(name, name)
    body = (timeline.backdrop(), plot, timeline.veils(), dots)
    return tag(
        "div",
        f"score {side}",
        tag(
            "p",
            "",
            tag("strong", "", title),
            tag("span", "", facts, count),
        ),
        tag("svg", "", body, height=_HEIGHT, role="img", aria_label=f"{title}: {facts}"),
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
