"""The signals that heuristics read, and the suggestions that come of them."""

from typing import Literal

from stackd.policy.model import Heuristic
from stackd.scoring.signals import Signals
from stackd.scoring.verdict import Score
from stackd.session import checks, layout, moves
from stackd.session.scene import Scene
from stackd.session.state import Suggestion

_EXPIRY_MS = 5 * 60 * 1000
_KEPT = 10

ADVICE: dict[Heuristic, str] = {
    "failure_boundary": "Find the cause of this failure before you go on with the task.",
    "context_switch": "This looks like another task. If it takes several steps, give it its own "
    "frame with stack_frame_push.",
    "complexity": "This frame has grown wide. Plan its parts with stack_frame_plan_children.",
    "duration": "This frame has run long. Consider planning what is left as smaller frames.",
    "goal_completion": "This frame's check passes. If nothing is left in it, end it with "
    "stack_frame_pop.",
    "stagnation": "You are repeating steps and getting the same results. Try another approach, "
    "or call stack_frame_pop with status blocked and say what is in the way.",
    "context_overflow": "The context window is nearly full. Save your progress with "
    "stack_frame_summarize.",
}


def signals(scene: Scene) -> Signals:
    session, frame = scene.session, moves.own(scene)
    focus, trail = moves.focus(scene, frame), session.trail
    checked = frame.kind == "task" and bool(frame.check)
    todos = len(session.open_todos) if session.todos and not session.goal.suspended else 0
    return Signals(
        failures=trail.failures,
        trail=trail,
        frame_steps=focus.steps,
        frame_files=len(focus.files),
        open_todos=todos,
        switch=session.switch,
        check=checks.passes(session, frame.check) if checked else None,
        open_children=sum(1 for _ in scene.tree.open_children(frame)) if checked else 0,
        context=session.context,
        window=session.window,
    )


def suggest(scene: Scene, action: Literal["push", "pop"], score: Score) -> None:
    session = scene.session
    expire(scene)
    made = Suggestion(action=action, heuristic=score.name, evidence=score.evidence, at=scene.at)
    for old in session.suggestions[: 1 - _KEPT]:
        _settle(scene, old, "ignored")
    session.suggestions = [*session.suggestions[1 - _KEPT :], made]
    session.count("suggestions_made")
    tell(scene, score)


def tell(scene: Scene, score: Score) -> None:
    if scene.policy.autonomy.suggest_in_context:
        layout.tell(scene, f"Automatic advice ({score.evidence}). {ADVICE[score.name]}")


def withdraw(scene: Scene, heuristic: Heuristic) -> None:
    """Take back advice that has not reached the agent, and is no longer true."""
    scene.session.notes = [n for n in scene.session.notes if not n.endswith(ADVICE[heuristic])]


def follow(scene: Scene, *heuristics: Heuristic) -> None:
    expire(scene)
    for suggestion in scene.session.suggestions:
        if suggestion.heuristic in heuristics:
            _settle(scene, suggestion, "followed")


def expire(scene: Scene, everything: bool = False) -> None:
    for suggestion in scene.session.suggestions:
        if everything or scene.at - suggestion.at > _EXPIRY_MS:
            _settle(scene, suggestion, "ignored")


def _settle(scene: Scene, suggestion: Suggestion, state: Literal["followed", "ignored"]) -> None:
    if suggestion.state == "pending":
        suggestion.state = state
        scene.session.count(f"suggestions_{state}")
