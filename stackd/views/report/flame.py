"""The flame chart: time runs to the right, and each frame hangs below its parent."""

from collections import defaultdict
from collections.abc import Iterator

from stackd.frames.frame import Frame
from stackd.text import one_line, plural
from stackd.views import wording
from stackd.views.report.markup import Html, join, tag
from stackd.views.report.story import Entry, Story
from stackd.views.report.timeline import THINNEST, Timeline

LOOKS = {
    "root": "Session",
    "verified": "Verified by a check",
    "unverified": "Completed, unverified",
    "in_progress": "In progress",
    "automatic": "Pushed for a failure",
    "subagent": "Subagent",
    "blocked": "Blocked",
    "failed": "Failed",
    "invalidated": "Dropped",
    "planned": "Planned",
}
_ROW, _THIN_ROW = 44, 20
_DEEPEST = 24
_SIDE_BY_SIDE = 6
# The widths, in percent, from which a bar has a label on a wide page and on a narrow one.
_LABELLED, _ALWAYS_LABELLED = 4, 16

Bar = tuple[int, int, Entry]


def look(frame: Frame) -> str:
    """A key of LOOKS, and a class of the style sheet."""
    if frame.kind in ("root", "automatic"):
        return frame.kind
    if frame.status != "completed":
        return frame.status
    return (
        "subagent" if frame.kind == "subagent" else "verified" if frame.verified else "unverified"
    )


def chart(story: Story) -> Html:
    timeline, top, drawn = story.timeline, 0, []
    for lane in _lanes(story.entries):
        widest = max(timeline.place(end) - timeline.place(start) for start, end, _ in lane)
        height = _ROW if widest >= _LABELLED else _THIN_ROW
        drawn += [_bar(bar, top, height - 3, timeline) for bar in _visible(lane, timeline)]
        top += height
    used = {look(entry.frame) for entry in story.entries if entry.spans}
    keys = (tag("span", f"key {name}", label) for name, label in LOOKS.items() if name in used)
    body = join(timeline.backdrop(), drawn, timeline.veils())
    return tag(
        "figure",
        "panel",
        timeline.axis(),
        tag("svg", "flame", body, height=top, role="img", aria_label="Frames over time"),
        tag("figcaption", "", keys),
    )


def _lanes(entries: list[Entry]) -> list[list[Bar]]:
    """A lane for each depth, and more where frames of one depth ran at the same time."""
    bars = [(start, end, e) for e in entries if e.depth <= _DEEPEST for start, end in e.spans]
    depths: defaultdict[int, list[list[Bar]]] = defaultdict(list)
    for bar in sorted(bars, key=lambda bar: bar[:2]):
        lanes = depths[bar[2].depth]
        lane = next((lane for lane in lanes if lane[-1][1] <= bar[0]), None)
        if lane is None and len(lanes) < _SIDE_BY_SIDE:
            lanes.append([bar])
        else:
            (lane or min(lanes, key=lambda lane: lane[-1][0])).append(bar)
    return [lane for depth in sorted(depths) for lane in depths[depth]]


def _visible(lane: list[Bar], timeline: Timeline) -> Iterator[Bar]:
    """Without the slivers that would lie on top of one that looks the same."""
    covered: dict[str, float] = {}
    for start, end, entry in lane:
        kind = look(entry.frame)
        if timeline.place(end) >= covered.get(kind, 0):
            covered[kind] = timeline.place(start) + THINNEST
            yield start, end, entry


def _bar(bar: Bar, top: int, height: int, timeline: Timeline) -> Html:
    start, end, entry = bar
    title, used = one_line(entry.frame.title), entry.used
    tokens = wording.amount(used.tokens)
    spend = f"{tokens} tokens · {wording.dollars(used.cost)}"
    time = wording.duration(timeline.worked(start, end))
    tip = f"{title}\n{LOOKS[look(entry.frame)]} · {time} · {plural(used.steps, 'step')} · {spend}"
    box = {"y": top, "height": height, **timeline.extent(start, end)}
    width = timeline.place(end) - timeline.place(start)
    label = None
    if width >= _LABELLED:
        # SVG's own text has no ellipsis.
        lines = tag("p", "", title), tag("p", "spend", spend if width >= 3 * _LABELLED else tokens)
        label = tag("foreignObject", "" if width >= _ALWAYS_LABELLED else "wide", lines, **box)
    shape = tag("rect", "thin" if width < 0.4 else "", rx=3, **box)
    hover = tag("title", "", tip)
    return tag("a", look(entry.frame), hover, shape, label, href=f"#{entry.anchor}", tabindex=-1)
