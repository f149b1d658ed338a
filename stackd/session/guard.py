"""The guard: after a continuation, a risky command that the user has not asked for is refused.

An agent may take a continuation for a "yes" to its request for approval. This makes that harmless.
"""

from typing import get_args

from stackd.guard.acts import Risk, risks
from stackd.guard.request import wishes
from stackd.policy.model import Act
from stackd.session.event_context import EventContext
from stackd.session.state import Session, remember
from stackd.text import one_line

REFUSAL = "needs the user's approval. Nothing in this call ran."
"""By these words, a host's own record tells this refusal from one of its permissions."""
_LISTED = 10
_ACTS = get_args(Act)
_WHAT_TO_DO = (
    "The user has not asked for it, and an automatic continuation approves nothing. Do not try it "
    "again or in another way, and cancel any todo for it. Finish the rest of the work, and then "
    "end your reply by asking the user whether to run it."
)


def is_on(ctx: EventContext) -> bool:
    """From a continuation until the user's next message. No level, pause or tool changes that."""
    spent, run = ctx.top.spent, ctx.top.run
    continued = spent.continuations or spent.resumes or (run and run.continued)
    return bool(continued and _guarded(ctx))


def on_message(ctx: EventContext, text: str) -> None:
    """Note what the user asks for. It holds for the task, until a later message forbids it."""
    task, policy = ctx.session.task, ctx.policy.guard
    ctx.session.refused, task.guarded = [], [*policy.acts, *policy.commands]
    asked, forbidden = wishes(text, policy.commands)
    task.asked_for = sorted({*task.asked_for, *asked} - forbidden)


def refuse(ctx: EventContext, script: str) -> str | None:
    """If the script must not run, record that and give the reason for the agent."""
    # The user's own check is their word for that command.
    if not is_on(ctx) or script.strip() in ctx.top.task.checks:
        return None
    guarded = _guarded(ctx)
    more = [kind for kind in guarded if kind not in _ACTS]
    found = risks(script, more, ctx.policy.guard.allow)
    commands = [
        one_line(r.command, 200) for r in found if _bars(r, guarded, ctx.top.task.asked_for)
    ]
    if not commands:
        return None
    for command in commands[:_LISTED]:
        if remember(ctx.top.refused, command, _LISTED):
            ctx.warn(_sentence(command))
    return f"`{commands[0]}` {REFUSAL} {_WHAT_TO_DO}"


def listed(session: Session) -> list[str]:
    return [_sentence(command) for command in session.refused]


def _guarded(ctx: EventContext) -> list[str]:
    policy = ctx.policy.guard
    return list(dict.fromkeys([*ctx.top.task.guarded, *policy.acts, *policy.commands]))


def _bars(risk: Risk, guarded: list[str], asked_for: list[str]) -> bool:
    """One command may be two acts, as `docker push` is. To ask for either is enough."""
    return any(kind in guarded for kind in risk.kinds) and set(asked_for).isdisjoint(risk.kinds)


def _sentence(command: str) -> str:
    return f"stackd refused `{command}`, as you had not asked for it."
