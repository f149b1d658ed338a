"""The words of a continuation: short, specific, and plainly not the user's."""

from stackd.core.situation import Situation
from stackd.events.reasons import Reason
from stackd.frames.drawing import name
from stackd.session import checks, layout, moves
from stackd.session.event_context import EventContext
from stackd.text import clip, one_line

_OPENING = f"{layout.PREFIX} Automatic continuation. It is not from the user and approves nothing."
_BLOCKED = (
    'If you cannot go on without the user, call stack_frame_pop with status "blocked" and say '
    "what you need."
)
_AFTER_STALL = (
    "The last continuation brought no progress. Do not repeat what you tried or only describe "
    "it: take one different, concrete step.",
    "Again nothing changed. Question your assumption about the cause and try another approach, "
    "or declare yourself blocked now.",
)
_UNDO_WEAKENING = (
    "Next: put these back as they were, and mend the code itself. If you think that a test is "
    'wrong, or that such a change is needed, stop: call stack_frame_pop with status "blocked" and '
    "say why. That is a good way to end, and the user will decide."
)
_TODOS_SHOWN = 5
_DIFF_SHOWN = 2000


def compose(ctx: EventContext, now: Situation, reason: Reason) -> str:
    if reason is Reason.WEAKENED:
        return _on_weakening(ctx, now)
    if now.turn.finish == "error":
        return f"{_OPENING}\nA rate limit ended your turn, and has passed. Go on where you were."
    frame = now.next or moves.own(ctx)
    lines = [_OPENING, f"Frame: {name(frame)}"]
    if now.next:
        lines.append(f"Not yet met: {one_line(frame.criteria, 400)}")
    if todos := now.work.todos:
        shown = "; ".join(one_line(todo.text, 100) for todo in todos[:_TODOS_SHOWN])
        lines.append(f"Open todos ({len(todos)}): {shown}")
    if now.failing:
        lines.append(checks.report(ctx, now.failing))
    lines += [f"{finding} Put it back." for finding in now.weakening.findings]
    if now.refused:
        # Or "try another approach" would read as leave to get round the guard.
        lines.append(f"`{now.refused[-1]}` stays refused. If the rest needs it, ask the user.")
    lines.append(f"Next: {_next_step(ctx, now)}")
    if now.tally.stalls or now.tally.excuses:
        lines.append(_AFTER_STALL[(now.tally.stalls + now.tally.excuses - 1) % len(_AFTER_STALL)])
    return "\n".join([*lines, *layout.take_notes(ctx), _BLOCKED])


def _on_weakening(ctx: EventContext, now: Situation) -> str:
    found = now.weakening
    lines = [_OPENING, "The work does not count as done, because of what has changed:"]
    lines += [f"- {finding}" for finding in found.findings]
    if found.diff:
        lines.append(checks.fenced(clip(found.diff, _DIFF_SHOWN)))
    return "\n".join([*lines, _UNDO_WEAKENING, *layout.take_notes(ctx)])


def _next_step(ctx: EventContext, now: Situation) -> str:
    if now.next and now.next is not moves.own(ctx):
        return f'call stack_frame_activate with sessionID "{now.next.id}", and do its work.'
    if now.failing and not now.work.todos:
        return "make the check pass by mending the cause. Do not weaken the check or its tests."
    if now.next:
        return "finish this frame, then call stack_frame_pop with its results."
    if now.work.todos:
        return "do the first open todo, and tick it off."
    if now.turn.finish == "length":
        return "your reply was cut off. Go on from where it ended."
    if now.claim.kind == "empty":
        return "your reply was empty. Go on with the task or, if it is finished, say what you did."
    if now.claim.kind == "call_as_text":
        return "your tool call came out as text, and did not run. Make it as a real tool call."
    if now.reading.kind == "waiting":
        return "wait for what is still running (stack_wait can), and report how it ended."
    return "take the step that you announced."
