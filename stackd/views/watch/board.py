"""The sessions to show, read from the store, with those that need the user first."""

import time
from collections.abc import Collection
from typing import NamedTuple

from stackd.core.summary import SessionSummary, State, summarize
from stackd.events.outbound import Decision
from stackd.frames.drawing import branches
from stackd.frames.frame import Frame
from stackd.plans import overview, saved
from stackd.plans.overview import Overview
from stackd.store.history import History
from stackd.views import sessions
from stackd.views.tree import tops_of

CALLS: tuple[State, ...] = ("needs_you", "stuck", "limit", "error")
BUSY: tuple[State, ...] = ("working", "checking", "waiting")
_SESSIONS = 100
_DECISIONS = 3
# A question that was left unanswered last week must not hide today's work.
_STALE_MS = 3 * 86_400_000


class Card(NamedTuple):
    summary: SessionSummary
    frames: list[tuple[str, Frame]]
    """The frames below the root, each with the lines to draw before it."""
    decisions: list[Decision]


class Board:
    def __init__(self) -> None:
        self.cards: list[Card] = []
        self.plans: list[Overview] = []

    def refresh(self, changed: Collection[str] | None = None) -> None:
        """Read the projects that have changed again; with None, all of them."""
        cards = [c for c in self.cards if changed is not None and c.summary.project not in changed]
        runs = overview.last_runs()
        self.plans = [p for p in runs if p.running or (time.time() - p.at) * 1000 < _STALE_MS]
        # A task's session is of interest only while it works. Its plan tells the rest.
        working = {t.worktree for p in self.plans for t in p.tasks if t.status == "running"}
        with History.open() as history:
            rows = [row for row in history.sessions() if row.parent is None]
            rows = [r for r in rows if r.project in working or not saved.is_worktree(r.project)]
            del rows[_SESSIONS:]
            for path in {row.project for row in rows if changed is None or row.project in changed}:
                cards += _read(history, path, [row.id for row in rows if row.project == path])
        seen = {(row.project, row.id) for row in rows}
        cards = [card for card in cards if (card.summary.project, card.summary.session) in seen]
        self.cards = sorted(cards, key=lambda card: _place(card.summary, rows[0].seen))


def _read(history: History, path: str, names: list[str]) -> list[Card]:
    project, rules = history.project(path), sessions.rules(history, path)
    return [
        Card(
            summarize(project, name, rules),
            [
                (lines, frame)
                for top in tops_of(project.tree, name)
                for lines, _, frame in branches(project.tree, top)
                if frame.kind != "root"
            ],
            history.decisions(path, name)[-_DECISIONS:],
        )
        for name in names
    ]


def _place(summary: SessionSummary, latest: int) -> tuple[bool, int, int]:
    stale = latest - summary.updated_at > _STALE_MS
    if summary.state in BUSY:
        # By their start, or they would change places at every step.
        return stale, 2, -summary.started_at
    rank = 0 if summary.state == "needs_you" else 1 if summary.state in CALLS else 3
    return stale, rank, -summary.updated_at
