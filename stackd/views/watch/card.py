"""One session as lines of text, in as much detail as there is room for."""

import textwrap
import time
from pathlib import PurePath

from rich.text import Text

from stackd.core.summary import CheckState, Gauge, SessionSummary
from stackd.core.wording import gist
from stackd.events.outbound import Decision
from stackd.events.reasons import ONLY_ASKS
from stackd.frames.drawing import ICONS, marks
from stackd.frames.frame import OPEN, Frame
from stackd.text import one_line, plural, printable
from stackd.views import wording
from stackd.views.watch.board import BUSY, Card

COLOURS = {
    **dict.fromkeys(("needs_you", "blocked"), "yellow"),
    **dict.fromkeys(("stuck", "limit", "error", "failed", "timeout", "not_found"), "red"),
    **dict.fromkeys((*BUSY, "in_progress", "running"), "cyan"),
    **dict.fromkeys(("done", "completed", "passed"), "green"),
}
# Rows for the question, frames, decisions and checks, from the roomiest card to the tightest.
_DETAIL = ((12, 12, 3, 3), (10, 7, 3, 2), (8, 5, 2, 1), (8, 3, 1, 1), (6, 1, 1, 1), (3, 1, 1, 1))
_NEWS = 3
_LABEL = 7
_INDENT = 18
_LEFT_KEPT = 36
_NEAR_LIMIT = 0.8


def draw(card: Card, width: int, height: int) -> list[Text]:
    """Never more than `height` lines, the first of which is the heading."""
    summary = card.summary
    room = width - 2 - _LABEL
    news = _wrapped(one_line(wording.news(summary), 400), width - 2)
    news = [*news[: _NEWS - 1], news[_NEWS - 1] + " …"] if len(news) > _NEWS else news
    question = [
        part
        for line in printable(summary.question or "").splitlines()
        for part in _wrapped(line, room)
    ]
    if question and summary.reason in ONLY_ASKS:
        news = []
    for asked, frames, decisions, checks in _DETAIL:
        body = [
            *map(Text, news),
            *_labelled("asks", _question(question, asked)),
            *_labelled("frames", _frames(card, frames)),
            *_labelled("check", _checks(summary, checks)),
            *_labelled("limits", _packed(_limits(summary), " · ", room)),
            *_labelled("latest", [_decision(d, summary) for d in card.decisions[-decisions:]]),
            *_labelled("review", _packed(_caveats(card), " · ", room)),
        ]
        if len(body) + 2 <= height:
            body.append(Text(f"{'id':<{_LABEL}}{one_line(summary.session)}", "dim"))
        if len(body) < height:
            break
    edge = Text("│ ", COLOURS.get(summary.state, "dim"))
    return [_heading(summary, width), *(Text.assemble(edge, line) for line in body)][:height]


def spread(left: Text, right: Text, width: int) -> Text:
    """`right` stands at the right edge, if there is room for both."""
    room = width - right.cell_len - 2
    if room < min(left.cell_len, _LEFT_KEPT):
        return left
    left.truncate(room, overflow="ellipsis", pad=True)
    return Text.assemble(left, "  ", right)


def _heading(summary: SessionSummary, width: int) -> Text:
    left = Text.assemble(
        (
            f"● {wording.state(summary.state, summary.proof)}",
            f"bold {COLOURS.get(summary.state, 'dim')}",
        ),
        "  ",
        (one_line(summary.title or summary.session), "bold"),
    )
    today = wording.clock(summary.updated_at, "%F") == time.strftime("%F")
    notes = [
        one_line(PurePath(summary.project).name, 20),
        summary.host,
        "paused" if summary.paused else summary.level,
        wording.clock(summary.updated_at, "%H:%M" if today else "%b %d"),
    ]
    return spread(left, Text(" · ".join(filter(None, notes)), "dim"), width)


def _wrapped(text: str, room: int) -> list[str]:
    return textwrap.wrap(text, max(room, 10))


def _question(lines: list[str], rows: int) -> list[Text]:
    """Its end, where the options and the question usually are."""
    if len(lines) <= rows:
        return list(map(Text, lines))
    return [Text("… `stackd status` shows all of it", "dim"), *map(Text, lines[1 - rows :])]


def _labelled(label: str, lines: list[Text]) -> list[Text]:
    return [
        Text.assemble((f"{'' if place else label:<{_LABEL}}", "dim"), line)
        for place, line in enumerate(lines)
    ]


def _packed(parts: list[Text], gap: str, room: int) -> list[Text]:
    """As few lines as hold the parts, none of which is split."""
    lines: list[Text] = []
    for part in parts:
        if lines and lines[-1].cell_len + len(gap) + part.cell_len <= room:
            lines[-1] = Text.assemble(lines[-1], (gap, "dim"), part)
        else:
            lines.append(part)
    return lines


def _frames(card: Card, rows: int) -> list[Text]:
    """The part of the tree around the active frame or, with none, the first that is unfinished."""
    found, active = card.frames, card.summary.active
    if len(found) <= rows:
        return [_frame(lines, frame, active) for lines, frame in found]
    places = [place for place, (_, frame) in enumerate(found) if frame.id == active]
    places += [place for place, (_, f) in enumerate(found) if f.status in (*OPEN, "blocked")]
    completed = f"{sum(f.status == 'completed' for _, f in found):,} of {len(found):,} completed"
    if rows == 1:
        now = [_frame(" · ", found[place][1], None) for place in places[:1]]
        return [Text.assemble((completed, "dim"), *now)]
    shown = rows - 1
    first = max(0, min([*places, len(found)][0] - shown // 2, len(found) - shown))
    window = [_frame(lines, frame, active) for lines, frame in found[first : first + shown]]
    return [*window, Text(f"… {len(found) - shown:,} more; {completed}", "dim")]


def _frame(lines: str, frame: Frame, active: str | None) -> Text:
    here = frame.id == active
    return Text.assemble(
        (lines[-_INDENT:], "dim"),
        (ICONS[frame.status], COLOURS.get(frame.status, "dim")),
        " ",
        (one_line(frame.title), "bold" if here else ""),
        *((f" {mark}", "dim") for mark in marks(frame)),
        (" ◀ active" if here else "", "cyan"),
    )


def _checks(summary: SessionSummary, rows: int) -> list[Text]:
    failing_first = sorted(summary.checks, key=lambda check: check.status == "passed")
    return [_check(check) for check in failing_first[:rows]]


def _check(check: CheckState) -> Text:
    return Text.assemble(
        f"{one_line(check.command, 40)}  ",
        (wording.CHECKS[check.status], COLOURS.get(check.status, "dim")),
        (wording.history(check.start, check.failing), "dim"),
        ("  " + one_line(check.output.rpartition("\n")[2]), "dim"),
    )


def _limits(summary: SessionSummary) -> list[Text]:
    parts = [_gauge(name, gauge) for name, gauge in summary.limits.items()]
    used = any(gauge.used for gauge in summary.limits.values())
    return parts if used or summary.state in BUSY else []


def _gauge(name: str, gauge: Gauge) -> Text:
    write = wording.dollars if name == "cost" else wording.amount
    unit = {"cost": "", "minutes": " min"}.get(name, f" {name}")
    style = "yellow" if gauge.used >= _NEAR_LIMIT * gauge.limit else ""
    return Text.assemble((write(gauge.used), style), (f"/{write(gauge.limit)}{unit}", "dim"))


def _decision(decision: Decision, summary: SessionSummary) -> Text:
    said = gist(decision)
    return Text.assemble(
        (wording.clock(decision.at, "%H:%M "), "dim"),
        wording.headline(decision),
        # The outcome's own words already stand under the heading.
        ("" if said == summary.summary else f": {one_line(said)}", "dim"),
    )


def _caveats(card: Card) -> list[Text]:
    summary = card.summary
    unverified = sum(frame.unverified for _, frame in card.frames)
    dropped, tests = len(summary.dropped), len(summary.changed_tests)
    edited = len(summary.changed_expectations)
    refused = len(card.decisions[-1].refused) if card.decisions else 0
    counts = [
        (refused, f"{plural(refused, 'command')} refused"),
        (unverified, f"{unverified:,} unverified"),
        (dropped, f"{dropped} dropped"),
        (tests, f"{plural(tests, 'test file')} changed"),
        (edited, plural(edited, "changed expectation")),
        (summary.best_round is not None, "worse than its best round"),
    ]
    return [Text(words, "yellow") for count, words in counts if count and summary.outcome]
