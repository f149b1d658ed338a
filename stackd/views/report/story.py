"""Everything that the report says of a session, read from the store."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from stackd.core.engine import step
from stackd.core.summary import SessionSummary, summarize
from stackd.events.outbound import Decision, Findings
from stackd.frames.frame import Frame
from stackd.frames.tree import Tree
from stackd.lab.player import Variant
from stackd.policy.model import Policy
from stackd.session.project import Project
from stackd.session.state import Session, Usage
from stackd.store.history import History, Recorded
from stackd.views import sessions
from stackd.views.report.timeline import Timeline
from stackd.views.tree import tops_of
from stackd.workspace.checkpoints import Checkpoints
from stackd.workspace.checkpoints.differences import whole_patch
from stackd.workspace.checkpoints.repository import CheckpointError


class Entry(NamedTuple):
    frame: Frame
    depth: int
    used: Usage
    """By the frame and all below it."""
    spans: list[tuple[int, int]]
    """When it was in progress."""
    anchor: str


class Sample(NamedTuple):
    at: int
    scores: dict[str, int]
    thresholds: dict[str, int]


@dataclass
class Story:
    summary: SessionSummary
    last_words: str
    patch: str
    """From the task's start to its last checkpoint. Empty if none is kept."""
    changed_files: list[str]
    refused: list[str]
    entries: list[Entry]
    decisions: list[Decision]
    """The session's and its subagents', oldest first."""
    samples: list[Sample]
    timeline: Timeline
    used: Usage
    saved_tokens: int


def read(path: str, wanted: str | None) -> Story:
    with History.open() as history:
        name = sessions.require(history, path, wanted)
        project = history.project(path)
        summary = summarize(project, name, sessions.rules(history, path))
        family = [project.sessions[each] for each in history.family(path, name)]
        decisions = [found for each in family for found in history.decisions(path, each.id)]
        times, samples = _replay(history.events(path, name), Project(path), name)

    # Retention may have removed the events, and the frames then still have their times.
    times += [at for each in family for at in (each.started_at, each.updated_at)]
    owned = (frame for each in family for frame in project.tree.owned(each.id))
    times += [move.at for frame in owned for move in frame.history if move.at > summary.started_at]
    found = family[0].ending or Findings()
    return Story(
        summary=summary,
        last_words=summary.question or family[0].last_words,
        patch=_patch(path, family[0]),
        changed_files=found.changed_files,
        refused=found.refused,
        entries=_entries(project.tree, family, min(times), max(times)),
        decisions=sorted(decisions, key=lambda decision: decision.at),
        samples=samples,
        timeline=Timeline(times),
        used=_sum(each.total for each in family),
        saved_tokens=sum(each.saved_tokens for each in family),
    )


def _patch(path: str, session: Session) -> str:
    if not session.task.has_checkpoints:
        return ""
    store = Checkpoints(path)
    # Checkpoints are pruned, and the report is then still of use.
    with suppress(CheckpointError), store.timeline(session.id) as task:
        return whole_patch(store.repository, task.rounds[0].files, task.rounds[-1].files)
    return ""


def _replay(
    events: Iterable[Recorded], project: Project, name: str
) -> tuple[list[int], list[Sample]]:
    """Each event's time, and each change of the scores, which are not stored."""
    variant, times, samples = Variant(Policy()), list[int](), list[Sample]()
    for event, policy in events:
        rules = variant.rules(policy)
        step(project, event, rules)
        if event.session in project.sessions:
            times.append(event.at)
        if event.session == name and (session := project.sessions.get(name)) and session.scores:
            autonomy = rules.for_session(project.top_of(session)).autonomy
            thresholds = {"push": autonomy.push_threshold, "pop": autonomy.pop_threshold}
            if not samples or samples[-1][1:] != (session.scores, thresholds):
                samples.append(Sample(event.at, dict(session.scores), thresholds))
    return times, samples


def _entries(tree: Tree, family: list[Session], start: int, end: int) -> list[Entry]:
    walked = [pair for top in tops_of(tree, family[0].id) for pair in tree.walk(top)]
    pending_usage = {each.active: each.pending_usage for each in family}
    used: dict[str, Usage] = {}
    for _, frame in reversed(walked):
        below = (used[child.id] for child in tree.children(frame))
        used[frame.id] = _sum([frame, pending_usage.get(frame.id) or Usage(), *below])
    return [
        Entry(frame, depth, used[frame.id], _spans(frame, start, end), f"frame-{place}")
        for place, (depth, frame) in enumerate(walked)
    ]


def _spans(frame: Frame, start: int, end: int) -> list[tuple[int, int]]:
    """A frame that was taken over has a past outside this session, which is left out."""
    ends = [*(move.at for move in frame.history[1:]), end]
    return [
        (max(move.at, start), min(max(move.at, until), end))
        for move, until in zip(frame.history, ends, strict=False)
        if move.status == "in_progress" and until >= start and move.at <= end
    ]


def _sum(parts: Iterable[Usage | Frame]) -> Usage:
    steps, tokens, cost = 0, 0, 0.0
    for part in parts:
        steps, tokens, cost = steps + part.steps, tokens + part.tokens, cost + part.cost
    return Usage(steps=steps, tokens=tokens, cost=cost)
