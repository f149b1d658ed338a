"""One session as lines of text, in as much detail as there is room for."""

import textwrap
import time
from pathlib import PurePath

from rich.text import Text

from stackd.core.summary import CheckState, Gauge, SessionSummary
from stackd.core.wording import gist
from stackd.events.outbound import Decision
from stackd.frames.drawing import ICONS, marks
from stackd.frames.frame import OPEN, Frame
from stackd.text import one_line, plural
from stackd.views import wording
from stackd.views.watch.board import BUSY, Card

COLOURS = {
    **dict.fromkeys(("needs_you", "blocked"), "yellow"),
    **dict.fromkeys(("stuck", "limit", "error", "failed", "timeout", "not_found"), "red"),
    **dict.fromkeys((*BUSY, "in_progress", "running"), "cyan"),
    **dict.fromkeys(("done", "completed", "passed"), "green"),
}
# Rows for frames, for decisions and for checks, from the roomiest card to the tightest.
_DETAIL = ((12, 3, 3), (7, 3, 2), (5, 2, 1), (3, 1, 1), (1, 1, 1))
_NEWS = 3
_LABEL = 7
_BAR = 5
_INDENT = 18
_LEFT_KEPT = 36
_NEAR_LIMIT = 0.8


def draw(card: Card, width: int, height: int) -> list[Text]:
    """Never more than `height` lines, the first of which is the heading."""
    summary = card.summary
    room = width - 2 - _LABEL
    news = textwrap.wrap(
        one_line(summary.summary, 400), max(width - 2, 10), max_lines=_NEWS, placeholder=" …"
    )
    for frames, decisions, checks in _DETAIL:
        body = [
            *map(Text, news),
            *_labelled("frames", _frames(card, frames)),
            *_labelled("scores", _packed(_scores(summary), "  ", room)),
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


def _scores(summary: SessionSummary) -> list[Text]:
    parts = []
    for side, threshold in (("push", summary.push_threshold), ("pop", summary.pop_threshold)):
        name, score = wording.strongest(summary.scores, wording.SIDES[side])
        filled, style = round(score * _BAR / 100), "yellow" if score >= threshold else ""
        bar = Text.assemble(("█" * filled, style or "cyan"), ("░" * (_BAR - filled), "dim"))
        figures = (f" {score}/{threshold}", style)
        parts.append(Text.assemble(f"{side} ", bar, figures, (f" {name}".rstrip(), "dim")))
    return parts if summary.scores else []


def _checks(summary: SessionSummary, rows: int) -> list[Text]:
    unproven_first = sorted(summary.checks, key=lambda check: check.status == "passed")
    return [_check(check) for check in unproven_first[:rows]]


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
        (f" ({decision.reason})" if said == summary.summary else f": {one_line(said)}", "dim"),
    )


def _caveats(card: Card) -> list[Text]:
    summary = card.summary
    unverified = sum(frame.unverified for _, frame in card.frames)
    dropped, tests = len(summary.dropped), len(summary.changed_tests)
    edited = len(summary.changed_expectations)
    counts = [
        (unverified, f"{unverified:,} unverified"),
        (dropped, f"{dropped} dropped"),
        (tests, f"{plural(tests, 'test file')} changed"),
        (edited, plural(edited, "changed expectation")),
        (summary.best_round is not None, "worse than its best round"),
    ]
    return [Text(words, "yellow") for count, words in counts if count and summary.outcome]
