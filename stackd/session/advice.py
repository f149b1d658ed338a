"""The signals that heuristics read, and the suggestions that come of them."""

from typing import Literal

from stackd.policy.model import Heuristic
from stackd.scoring.signals import Signals
from stackd.scoring.verdict import Score
from stackd.session import checks, layout, moves
from stackd.session.event_context import EventContext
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


def signals(ctx: EventContext) -> Signals:
    session, frame = ctx.session, moves.own(ctx)
    focus, trail = moves.focus(ctx, frame), session.trail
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
        open_children=sum(1 for _ in ctx.tree.open_children(frame)) if checked else 0,
        context=session.context,
        window=session.window,
    )


def suggest(ctx: EventContext, action: Literal["push", "pop"], score: Score) -> None:
    session = ctx.session
    expire(ctx)
    made = Suggestion(action=action, heuristic=score.name, evidence=score.evidence, at=ctx.at)
    for old in session.suggestions[: 1 - _KEPT]:
        _settle(ctx, old, "ignored")
    session.suggestions = [*session.suggestions[1 - _KEPT :], made]
    session.count("suggestions_made")
    tell(ctx, score)


def tell(ctx: EventContext, score: Score) -> None:
    if ctx.policy.autonomy.suggest_in_context:
        layout.tell(ctx, f"Automatic advice ({score.evidence}). {ADVICE[score.name]}")


def withdraw(ctx: EventContext, heuristic: Heuristic) -> None:
    """Take back advice that has not reached the agent, and is no longer true."""
    ctx.session.notes = [n for n in ctx.session.notes if not n.endswith(ADVICE[heuristic])]


def follow(ctx: EventContext, *heuristics: Heuristic) -> None:
    expire(ctx)
    for suggestion in ctx.session.suggestions:
        if suggestion.heuristic in heuristics:
            _settle(ctx, suggestion, "followed")


def expire(ctx: EventContext, everything: bool = False) -> None:
    for suggestion in ctx.session.suggestions:
        if everything or ctx.at - suggestion.at > _EXPIRY_MS:
            _settle(ctx, suggestion, "ignored")


def _settle(
    ctx: EventContext, suggestion: Suggestion, state: Literal["followed", "ignored"]
) -> None:
    if suggestion.state == "pending":
        suggestion.state = state
        ctx.session.count(f"suggestions_{state}")
