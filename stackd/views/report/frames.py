"""The report's section on frames: the flame chart, and a row for each frame."""

from stackd.frames.drawing import ICONS
from stackd.text import clip, one_line, plural
from stackd.views import wording
from stackd.views.report import flame
from stackd.views.report.markup import Html, section, some, tag
from stackd.views.report.story import Entry, Story
from stackd.views.report.timeline import Timeline

_SHOWN = 100
_INDENTS = 6
_TEXT = 2000


def render(story: Story) -> Html:
    if not story.entries:
        return section("Frames", "This session has no frames.")
    lead = "Tokens and cost include the frames below. Open a row for its criteria and results."
    if story.timeline.has_silences:
        lead += " Pale stretches are long silences, drawn short."
    titles = (tag("span", "figure", title) for title in ("Time", "Tokens", "Cost"))
    count = tag("span", "", plural(len(story.entries), "frame"))
    head = tag("div", "row head", count, tag("span", "when", "When"), titles)
    rows = [_row(entry, story.timeline) for entry in story.entries]
    table = tag("div", "panel table", head, some(rows, _SHOWN, "frame"))
    return section("Frames", lead, flame.chart(story), table)


def _row(entry: Entry, timeline: Timeline) -> Html:
    frame, used, look = entry.frame, entry.used, flame.look(entry.frame)
    icon = tag("i", "", "●" if look == "root" else ICONS[frame.status], title=flame.LOOKS[look])
    plain = look in ("root", "verified")
    note = (
        None
        if plain
        else tag("small", "", look.replace("_", " ").replace("invalidated", "dropped"))
    )
    title = tag("span", "", one_line(frame.title, 200), " ", note)
    bars = (tag("rect", "", height=8, rx=2, **timeline.extent(*span)) for span in entry.spans)
    figures = (
        wording.duration(sum(timeline.worked(*span) for span in entry.spans)),
        wording.amount(used.tokens),
        wording.dollars(used.cost),
    )
    cells = (
        tag("span", f"name d{min(entry.depth, _INDENTS)}", icon, title),
        tag("svg", "when", bars, height=8, aria_hidden="true"),
        (
            tag("span", "figure", figure if entry.spans or used.tokens else "–")
            for figure in figures
        ),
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
