"""The report's section on decisions."""

from stackd.core.wording import gist
from stackd.events.outbound import Decision
from stackd.text import one_line, plural
from stackd.views import wording
from stackd.views.report.markup import Html, join, prose, section, some, tag
from stackd.views.report.story import Entry, Story

_SHOWN = 40


def render(story: Story) -> Html:
    found = story.decisions
    if not found:
        return section("Decisions", "Nothing is decided yet.")
    entries = {entry.frame.id: entry for entry in story.entries if entry.frame.kind != "root"}
    items = [_item(each, entries.get(each.frame or ""), story) for each in found]
    lead = f"{plural(len(found), 'decision')}, oldest first."
    if not all(each.applied for each in found):
        lead += " A hollow mark is advice, or what the auto level would have done."
    # The last decision is the one that a reader looks for, so it is never folded away.
    listed = join(some(items[:-1], _SHOWN, "decision"), items[-1])
    return section("Decisions", lead, tag("div", "panel decisions", listed))


def _item(decision: Decision, entry: Entry | None, story: Story) -> Html:
    tone = decision.outcome or decision.action
    where = [
        f"step {decision.step:,}",
        " of a subagent" if decision.session != story.summary.session else None,
        entry and (" in ", tag("a", "", one_line(entry.frame.title, 60), href=f"#{entry.anchor}")),
    ]
    said = gist(decision)
    score = wording.score(decision)
    lines = (decision.summary, *decision.evidence, score and f"Its score was {score}.")
    rest = [line for line in lines if line and line != said]
    evidence = tag(
        "details", "", tag("summary", "", "Evidence"), (tag("p", "", prose(x)) for x in rest)
    )
    return tag(
        "div",
        f"decision {tone}" + ("" if decision.applied else " hollow"),
        tag("time", "", wording.clock(decision.at)),
        tag(
            "div",
            "",
            tag("h3", "", wording.headline(decision)),
            tag("small", "", where),
            tag("p", "", prose(said)),
            evidence if rest else None,
        ),
    )
