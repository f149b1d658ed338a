"""The top of the report: how the session ended, the evidence, and what to check by hand."""

from pathlib import PurePath

from stackd.core.summary import CheckState
from stackd.events.reasons import ONLY_ASKS
from stackd.frames.frame import OPEN
from stackd.text import one_line, plural
from stackd.views import wording
from stackd.views.report.markup import Child, Html, prose, section, some, tag
from stackd.views.report.story import Entry, Story

_LISTED = 6
_SAVING = (
    "Tokens leave out reads from the provider’s cache. "
    "The saving is estimated over all later requests, cached or not."
)
_UNDER_WAY = "The session had no outcome yet when this was written."


def header(story: Story) -> Html:
    summary = story.summary
    facts = [
        PurePath(summary.project).name,
        wording.clock(story.timeline.start, "%d %B %Y, %H:%M %Z").lstrip("0"),
        f"{summary.level} level" + (", paused" if summary.paused else ""),
    ]
    label = "The agent asks" if summary.question else "The agent’s last words"
    words = tag("blockquote", "", tag("small", "", label), story.last_words)
    repeats = summary.question and summary.reason in ONLY_ASKS
    verdict = tag(
        "div",
        f"panel verdict {summary.state}",
        tag("strong", "", wording.state(summary.state, summary.proof)),
        None if repeats else tag("p", "", prose(wording.news(summary) or _UNDER_WAY)),
        tag("ul", "evidence", map(_check, summary.checks), _proof(story)),
        tag("pre", "", summary.weakened_diff) if summary.weakened_diff else None,
        words if story.last_words else None,
    )
    title = tag("h1", "", summary.title or summary.session)
    return tag("header", "", tag("p", "lead", " · ".join(facts)), title, verdict)


def caveats(story: Story) -> Html | None:
    summary, tasks = story.summary, _tasks(story)
    dropped = [entry for entry in tasks if entry.frame.status == "invalidated"]
    titles = {one_line(entry.frame.title, 80) for entry in dropped}
    unfinished = [entry for entry in tasks if entry.frame.status in (*OPEN, "blocked", "failed")]
    lists = {
        "Refused by the guard": [_item(prose(line)) for line in story.refused],
        "Unfinished": [
            *(_frame(e, e.frame.status.replace("_", " "), e.frame.summary) for e in unfinished),
            *(_item(todo.text, "todo") for todo in summary.open_todos),
        ],
        "Dropped": [
            *(_frame(entry, entry.frame.reason) for entry in dropped),
            *(_item(title, "todo") for title in summary.dropped if title not in titles),
        ],
        "Unverified": [_frame(entry) for entry in tasks if entry.frame.unverified],
        "Weakened": list(map(_item, summary.weakened)),
        "Changed expectations": [_item(tag("code", "", t)) for t in summary.changed_expectations],
        "Test files changed": [_item(tag("code", "", path)) for path in summary.changed_tests],
    }
    panels = [
        tag(
            "div",
            "panel",
            tag("h3", "", title, tag("small", "", f"{len(items):,}")),
            some(items, _LISTED, "item"),
        )
        for title, items in lists.items()
        if items
    ]
    if not panels:
        return None
    lead = "Unverified frames were completed with no check to prove it."
    return section(
        "Worth a second look", lead if lists["Unverified"] else "", tag("div", "caveats", panels)
    )


def _tasks(story: Story) -> list[Entry]:
    return [entry for entry in story.entries if entry.frame.kind == "task"]


def _check(check: CheckState) -> Html:
    words = wording.CHECKS[check.status] + wording.history(check.start, check.failing)
    words += ", and is flaky" if check.flaky else ""
    output = tag("pre", "", check.output) if check.output else None
    return tag("li", check.status, f"Check {words}: ", tag("code", "", check.command), output)


def _proof(story: Story) -> Child:
    frames = [entry.frame for entry in _tasks(story) if entry.frame.status != "invalidated"]
    dropped = len(_tasks(story)) - len(frames)
    completed = sum(frame.status == "completed" for frame in frames)
    verified = sum(frame.verified for frame in frames)
    lines = []
    if not story.summary.checks:
        lines.append(tag("li", "", "No check covers the task as a whole."))
    if story.summary.best_round is not None:
        better = f"Round {story.summary.best_round} was better than the last: "
        lines.append(tag("li", "", better, tag("code", "", "stackd restore best")))
    if frames:
        said = f"{completed:,} of {plural(len(frames), 'frame')} completed"
        said += f", {verified:,} of them verified by a check." if completed else "."
        said += f" {plural(dropped, 'other')} dropped." if dropped else ""
        lines.append(tag("li", "passed" if verified == len(frames) + dropped else "", said))
    return lines


def effort(story: Story) -> Html:
    timeline = story.timeline
    continued = sum(each.action == "continue" and each.applied for each in story.decisions)
    figures = {
        "Working time": wording.duration(timeline.worked(timeline.start, timeline.end)),
        "Steps": f"{story.used.steps:,}",
        "Continuations": f"{continued:,}",
        "Tokens": wording.amount(story.used.tokens),
        "Cost": wording.dollars(story.used.cost),
        "Tokens saved by folding": wording.amount(story.saved_tokens),
    }
    # A host that counts no tokens or cost has not worked for nothing.
    known = {name: figure for name, figure in figures.items() if figure not in ("0", "$0")}
    tiles = (tag("div", "", tag("dt", "", k), tag("dd", "", v)) for k, v in known.items())
    note = tag("small", "", _SAVING) if story.saved_tokens else None
    return section("What it took", "", tag("dl", "figures", tiles), note)


def _frame(entry: Entry, *notes: str) -> Html:
    link = tag("a", "", one_line(entry.frame.title), href=f"#{entry.anchor}")
    return _item(link, ": ".join(one_line(note, 200) for note in notes if note))


def _item(text: str, note: str = "") -> Html:
    return tag("p", "", text, note and tag("small", "", note))
