"""Ending supervision: the record, the evidence, and telling the user."""

from typing import Any, Literal

from stackd.core.situation import Verdict
from stackd.core.wording import TITLES
from stackd.events.outbound import Halt, Notice, Outcome
from stackd.session import checks, moves
from stackd.session.scene import Scene
from stackd.session.state import Ending
from stackd.text import one_line, plural

_LEVELS: dict[Outcome, Literal["info", "success", "warning", "error"]] = {
    "done": "success",
    "stopped": "info",
    "error": "error",
}
# The host takes these up again without a message from the user.
_PASSING = ("question_open", "paused", "late")
_GIVING_UP = ("stalled", "limit", "stagnation", "compactions")
_LISTED = 8


def conclude(scene: Scene, verdict: Verdict, halted: bool = False, **details: Any) -> None:
    session, outcome = scene.session, verdict.outcome
    evidence = details.pop("evidence", []) + (lists(scene) if outcome else [])
    scene.decide(
        verdict.action,
        verdict.reason,
        scene.auto,
        summary=verdict.summary,
        outcome=outcome,
        evidence=evidence,
        **details,
    )
    session.running = False
    session.drop_held_stops()
    if outcome is None:
        return
    if scene.auto and verdict.reason in _GIVING_UP:
        frame = moves.own(scene)
        if frame.status == "in_progress":
            moves.end(scene, frame, "blocked", reason=verdict.summary)
    session.ending = Ending(
        outcome=outcome,
        reason=verdict.reason,
        summary=verdict.summary,
        halted=halted,
        binds=verdict.reason not in _PASSING,
    )
    if session is scene.top:
        _tell(scene, outcome, verdict)


def halt(scene: Scene, verdict: Verdict) -> None:
    """End a running turn."""
    conclude(scene, verdict, halted=True)
    scene.reply.order = Halt(session=scene.session.id)


def lists(scene: Scene) -> list[str]:
    """What a person should know before they believe an outcome."""
    session = scene.session
    found = [(c, checks.result(session, c)) for c in checks.binding(session)]
    lines = [checks.describe(command, result) for command, result in found if result]
    return lines + _caveats(scene)


def _caveats(scene: Scene) -> list[str]:
    session = scene.session
    earlier = (f for f in scene.tree.blocked(session.id) if f.history[-1].tick < session.goal.tick)
    named = {
        "Blocked earlier": [one_line(frame.title, 80) for frame in earlier],
        "Dropped": session.goal.dropped,
        "Unverified": session.goal.unverified,
        "Test files changed": session.changed_tests,
    }
    return [f"{label}: {_some(items)}" for label, items in named.items() if items]


def _some(items: list[str]) -> str:
    more = f" and {plural(len(items) - _LISTED, 'other')}" if len(items) > _LISTED else ""
    return ", ".join(items[:_LISTED]) + more


def _tell(scene: Scene, outcome: Outcome, verdict: Verdict) -> None:
    session = scene.session
    chat = outcome == "done" and not (
        session.spent.steps or session.spent.continuations or checks.binding(session)
    )
    command = scene.policy.notify.command if outcome != "stopped" else ""
    if chat or not (scene.auto or command):
        return
    details = {
        "STACKD_OUTCOME": outcome,
        "STACKD_REASON": verdict.reason,
        "STACKD_SUMMARY": verdict.summary,
        "STACKD_TITLE": moves.root(scene).title,
        "STACKD_SESSION": session.id,
        "STACKD_PROJECT": scene.project.path,
    }
    scene.reply.notices.append(
        Notice(
            level=_LEVELS.get(outcome, "warning"),
            text="\n".join([f"{TITLES[outcome]}: {verdict.summary}", *_caveats(scene)]),
            outcome=outcome,
            command=command or None,
            env=details if command else {},
        )
    )
