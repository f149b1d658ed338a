"""The report's section on frames: the flame chart, and a row for each frame."""

from stackd.frames.drawing import ICONS
from stackd.text import clip, one_line, plural
from stackd.views import wording
from stackd.views.report import flame
from stackd.views.report.markup import Html, section, some, tag
from stackd.views.report.story import Entry, Story
from stackd.views.report.timeline import Timeline

_SHOWN = 100
_IN_FULL = 300
_INDENTS = 6
_TEXT = 2000


def render(story: Story) -> Html | None:
    if all(entry.frame.kind == "root" for entry in story.entries):
        return None
    lead = "Tokens and cost include the frames below. Open a row for its criteria and results."
    if story.timeline.has_silences:
        lead += " Faded stretches are long silences, drawn short."
    if len(story.entries) > _IN_FULL:
        lead += " For rows that do not open, see `stackd tree --all`."
    titles = (tag("span", "figure", title) for title in ("Time", "Tokens", "Cost"))
    count = tag("span", "", plural(len(story.entries), "frame"))
    head = tag("div", "row head", count, tag("span", "when", "When"), titles)
    table = tag("div", "panel table", head, _rows(story))
    begun = any(entry.spans for entry in story.entries if entry.frame.kind != "root")
    return section("Frames", lead, flame.chart(story) if begun else None, table)


def _rows(story: Story) -> Html:
    """In a large tree each branch is folded, and the deepest frames get one plain line."""
    entries = story.entries
    in_full = {entry.anchor for entry in sorted(entries, key=lambda e: e.depth)[:_IN_FULL]}
    branches: list[list[Html]] = []
    for entry in entries:
        if entry.depth <= 1:
            branches.append([])
        branches[-1].append((_row if entry.anchor in in_full else _line)(entry, story.timeline))
    shown = _SHOWN if len(entries) <= _SHOWN else 1
    return some([some(branch, shown, "frame") for branch in branches], _SHOWN, "frame")


def _line(entry: Entry, timeline: Timeline) -> Html:
    frame = entry.frame
    text = f"{ICONS[frame.status]} {one_line(frame.title)}"
    facts = tag(
        "small", "", " · ".join([flame.LOOKS[flame.look(frame)], *_figures(entry, timeline)])
    )
    return tag("p", f"frame d{min(entry.depth, _INDENTS)}", text, " ", facts, id=entry.anchor)


def _figures(entry: Entry, timeline: Timeline) -> list[str]:
    if not (entry.spans or entry.used.tokens):
        return []
    time = sum(timeline.worked(*span) for span in entry.spans)
    return [
        wording.duration(time),
        wording.amount(entry.used.tokens),
        wording.dollars(entry.used.cost),
    ]


def _row(entry: Entry, timeline: Timeline) -> Html:
    frame, look = entry.frame, flame.look(entry.frame)
    icon = tag("i", "", "●" if look == "root" else ICONS[frame.status], title=flame.LOOKS[look])
    plain = look in ("root", "verified")
    note = (
        None
        if plain
        else tag("small", "", look.replace("_", " ").replace("invalidated", "dropped"))
    )
    title = tag("span", "", one_line(frame.title, 200), " ", note)
    bars = (tag("rect", "", height=8, rx=2, **timeline.extent(*span)) for span in entry.spans)
    cells = (
        tag("span", f"name d{min(entry.depth, _INDENTS)}", icon, title),
        tag("svg", "when", bars, height=8, aria_hidden="true"),
        (tag("span", "figure", figure) for figure in _figures(entry, timeline)),
    )
    return tag("details", f"frame {look}", tag("summary", "row", cells), _details(entry))


def _details(entry: Entry) -> Html:
    frame = entry.frame
    facts = {
        "Criteria": frame.criteria,
        "Check": frame.check,
        "Results": frame.results or frame.checkpoint,
        "Reason": frame.reason,
        "Files": ", ".join(frame.artifacts),
        "Choices": "\n".join(frame.decisions),
        "Folded": f"{frame.folded_tokens:,} tokens" if frame.folded_tokens else "",
        "Steps": f"{entry.used.steps:,}",
        "Id": frame.id,
    }
    pairs = ((tag("dt", "", k), tag("dd", "", clip(v, _TEXT))) for k, v in facts.items() if v)
    # A link to something inside a closed row makes the browser open the row.
    return tag("dl", "", pairs, id=entry.anchor)
