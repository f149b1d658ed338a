"""Ending supervision: recording the outcome, closing the task, and telling the user."""

from typing import Literal

from stackd.core import findings
from stackd.core.situation import Verdict
from stackd.core.wording import TITLES
from stackd.events.inbound import RunEnded
from stackd.events.outbound import Halt, Notice, Outcome
from stackd.events.reasons import Reason
from stackd.session import moves, tasks
from stackd.session.phase import Phase
from stackd.session.scene import Scene
from stackd.session.state import Ending

_LEVELS: dict[Outcome, Literal["info", "success", "warning", "error"]] = {
    "done": "success",
    "stopped": "info",
    "error": "error",
}
_BLOCKS_THE_FRAME = (Reason.STALLED, Reason.LIMIT, Reason.STAGNATION, Reason.COMPACTIONS)
# After these the host may take the turn up again without a message from the user.
_TEMPORARY_REASONS = (Reason.DONE, Reason.QUESTION_OPEN, Reason.PAUSED, Reason.LATE)


def conclude(
    scene: Scene,
    verdict: Verdict,
    phase: Phase = "ended",
    *,
    evidence: list[str] | None = None,
    question: str | None = None,
    signals: dict[str, str | int | float | bool] | None = None,
) -> None:
    session, (reason, summary) = scene.session, verdict
    session.drop_held_stops(and_baseline=True)
    if reason.outcome is None:
        scene.decide(reason.action, reason, scene.auto, summary=summary, signals=signals or {})
        if session.running:
            session.move("idle")
        return
    if reason is Reason.DONE:
        _close(scene, summary)
    caveats = findings.caveats(scene, question if reason is Reason.DONE else None, summary)
    found = dict(findings.gather(scene, [*(evidence or []), *caveats], question))
    details = {"summary": summary, "outcome": reason.outcome, "signals": signals or {}}
    scene.decide(reason.action, reason, scene.auto, **details, **found)
    if scene.auto and reason in _BLOCKS_THE_FRAME:
        frame = moves.own(scene)
        if frame.status == "in_progress":
            moves.end(scene, frame, "blocked", reason=summary)
    phase = "paused" if reason is Reason.PAUSED else phase
    session.move(phase, Ending(reason=reason, summary=summary, **found))
    if session is scene.top:
        _tell(scene, reason.outcome, verdict, caveats)


def halt(scene: Scene, verdict: Verdict) -> None:
    """End a running turn."""
    conclude(scene, verdict, "halted")
    scene.reply.order = Halt(session=scene.session.id)


def on_run_ended(scene: Scene, event: RunEnded) -> None:
    wake(scene)
    if event.saved:
        findings.note_changes(scene, [], event.saved)
    verdict = Verdict(Reason(event.reason), event.summary)
    conclude(scene, verdict, "halted", evidence=event.evidence, question=event.question)


def wake(scene: Scene, past_error: bool = False) -> None:
    """The agent is at work without a new message. Take back an outcome that allows for that.

    `past_error`: the host has got past the provider's error by itself, as by compacting.
    """
    session, ending = scene.session, scene.session.ending
    if session.running:
        return
    mended = ending and past_error and ending.reason is Reason.PROVIDER_ERROR
    if ending is None or ending.reason in _TEMPORARY_REASONS or mended:
        session.move("working")
        if session.task.state == "done":
            session.task.state = "active"
        if ending and ending.reason is Reason.DONE:
            moves.reopen(scene, moves.root(scene))


def _close(scene: Scene, summary: str) -> None:
    """The task is done: let go of its checks, and give its frames their proofs."""
    session, root = scene.session, moves.root(scene)
    proofs = tasks.final_proofs(session) or []
    if tasks.grade(session) == "proven":
        session.goal.unverified = []
        for frame in tasks.completed_frames(scene):
            if not (frame.check or frame.proofs):
                scene.tree.update(frame, proofs=proofs)
    if root.status == "completed":
        scene.tree.update(root, proofs=proofs)
    elif scene.auto and not scene.tree.open_tasks(session.id):
        moves.end(scene, root, "completed", proofs=proofs, reason=summary)
    # A task that was given during this turn still waits for its own.
    if session.task.state == "active":
        session.task.state = "done"


def _tell(scene: Scene, outcome: Outcome, verdict: Verdict, caveats: list[str]) -> None:
    session = scene.session
    chat = outcome == "done" and not (
        session.spent.steps or session.spent.continuations or tasks.binding(session)
    )
    command = scene.policy.notify.command if outcome != "stopped" else ""
    if chat or not (scene.auto or command):
        return
    if session.ending and session.ending.changes:
        caveats = [*caveats, f"{session.ending.changes}: stackd diff"]
    details = {
        "STACKD_OUTCOME": outcome,
        "STACKD_REASON": str(verdict.reason),
        "STACKD_PROOF": (session.ending and session.ending.proof) or "",
        "STACKD_SUMMARY": verdict.summary,
        "STACKD_TITLE": moves.root(scene).title,
        "STACKD_SESSION": session.id,
        "STACKD_PROJECT": scene.project.path,
    }
    scene.reply.notices.append(
        Notice(
            level=_LEVELS.get(outcome, "warning"),
            text="\n".join([f"{TITLES[outcome]}: {verdict.summary}", *caveats]),
            outcome=outcome,
            command=command or None,
            env=details if command else {},
        )
    )
