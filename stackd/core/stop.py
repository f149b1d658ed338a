"""The stop decision. The first rule with a verdict wins, in the order of docs/decisions.md.

Nothing here changes any state.
"""

from stackd.core.situation import Check, Complete, Situation, Verdict
from stackd.frames.drawing import name
from stackd.text import one_line, plural

_INTERRUPTIONS = {
    "aborted": "You interrupted the agent.",
    "dismissed": "You dismissed the agent's question.",
    "refused": "A permission was refused.",
}


def decide(now: Situation) -> Verdict | Check | Complete:
    return (
        hands_off(now)
        or background(now)
        or needs_user(now)
        or check_due(now)
        or nothing_open(now)
        or given_up(now)
        or Verdict("continue", now.unmet_reason, now.unmet)
    )


def hands_off(now: Situation) -> Verdict | None:
    turn = now.turn
    if turn.summary:
        return Verdict("stop", "summariser", "The turn was the summariser's.")
    if now.said_stop:
        return Verdict("stop", "said_stop", "You said to stop. Say go on to resume.", "stopped")
    if now.paused and not (now.ending or turn.finish in _INTERRUPTIONS):
        return Verdict("stop", "paused", "Paused. `stackd resume` ends the pause.", "stopped")
    if turn.finish in _INTERRUPTIONS:
        return Verdict("stop", turn.finish, _INTERRUPTIONS[turn.finish], "stopped")
    if now.ending:
        return Verdict("stop", "awaiting_user", f"Nothing until you write. {now.ending.summary}")
    if now.late:
        return Verdict("stop", "late", "The stop reached stackd too late to act on.", "stopped")
    if turn.read_only:
        agent = one_line(turn.agent, 40) or "current"
        return Verdict("stop", "read_only", f"The {agent} agent is read-only.", "stopped")
    if turn.rival:
        return Verdict("stop", "rival_loop", "Another goal loop drives this session.", "stopped")
    if turn.finish == "error":
        return _provider_error(now)
    return None


def _provider_error(now: Situation) -> Verdict:
    delay = now.resume_after_s
    if delay is None or now.limit:
        error = one_line(now.turn.error, 200) or "no details"
        return Verdict("stop", "provider_error", f"The provider failed: {error}", "error")
    if now.waited:
        return Verdict("continue", "rate_limit_over", "The provider's rate limit has passed.")
    return Verdict("wait", "rate_limit", f"Rate limited; resuming in {delay:g} seconds.")


def background(now: Situation) -> Verdict | None:
    if now.turn.background and not now.waited:
        return Verdict("wait", "background", f"Waiting for {plural(now.turn.background, 'job')}.")
    return None


def needs_user(now: Situation) -> Verdict | None:
    kind, words = now.reading
    if now.turn.question_open:
        return Verdict("ask", "question_open", "The agent's question is open.", "needs_you")
    if kind in ("question", "approval"):
        return Verdict("ask", kind, f'The agent says: "{words}"', "needs_you")
    if kind == "check_in" and (now.consult or not now.policy.autonomy.continue_check_ins):
        return Verdict("ask", "check_in", f'The agent checks in: "{words}"', "needs_you")
    if now.consult and (now.work.open or kind == "continuing" or (now.failing and not now.broken)):
        summary = "You asked to be consulted between steps. /stack auto ends that."
        return Verdict("ask", "check_in", summary, "needs_you")
    if now.work.blocked and not now.work.open:
        frame = now.work.blocked[-1]
        summary = f"{name(frame)} is blocked: {one_line(frame.summary, 200)}"
        return Verdict("ask", "blocked", summary, "needs_you")
    return None


def check_due(now: Situation) -> Verdict | Check | Complete | None:
    if now.proven:
        return Complete(now.proven)
    if now.due:
        return Check(now.due)
    # The agent cannot be asked to pass a check of the user's that gives no answer.
    if now.broken:
        return Verdict("stop", "check_cannot_run", now.broken, "error")
    return None


def nothing_open(now: Situation) -> Verdict | None:
    if now.work.open or now.failing:
        return None
    if now.unfinished and now.may_nudge:
        return None
    if now.unfinished:
        return Verdict("stop", "unfinished", f"{now.unmet} It was continued once.", "stuck")
    if now.root.status == "invalidated":
        return Verdict("stop", "dropped", "The agent dropped your request.", "stuck")
    if now.failed and not now.made_up_for:
        return Verdict("stop", "failed", f"{name(now.failed[-1])} failed.", "stuck")
    if now.goal.dropped and not (now.goal.finished or now.made_up_for):
        return Verdict("stop", "dropped", "All the planned work was dropped.", "stuck")
    if now.checks_pass:
        return Verdict("stop", "done", "Your checks pass and no work is open.", "done")
    aside = " Earlier work is set aside until you say go on." if now.work.set_aside else ""
    return Verdict("stop", "done", f"No work is open.{aside}", "done")


def given_up(now: Situation) -> Verdict | None:
    limits, tally = now.policy.limits, now.tally
    if now.limit:
        return Verdict("stop", "limit", now.limit, "limit")
    if tally.stalls >= limits.stalls:
        summary = f"{plural(tally.stalls, 'continuation')} brought no progress."
        unchanged = " The check's failure never changed." if tally.same_failure else ""
        return Verdict("stop", "stalled", summary + unchanged, "stuck")
    if now.only_tests_fail and tally.same_failure >= limits.same_failure:
        rounds = plural(tally.same_failure, "continuation")
        summary = f"The check's failure never changed in {rounds}, whatever was edited."
        return Verdict("stop", "stalled", summary, "stuck")
    if now.continuations >= limits.continuations:
        summary = f"The limit of {plural(limits.continuations, 'continuation')} is reached."
        return Verdict("stop", "limit", summary, "limit")
    return None
