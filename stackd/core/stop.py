"""The stop decision. The first rule with a verdict wins, in the order of docs/decisions.md.

Done is one rule among them, and needs evidence. Nothing here changes any state.
"""

from stackd.core.situation import Check, Complete, Reopen, Situation, Verdict
from stackd.events.reasons import Reason
from stackd.frames.drawing import name
from stackd.text import one_line, plural

_INTERRUPTIONS = {
    "aborted": "You interrupted the agent.",
    "dismissed": "You dismissed the agent's question.",
    "refused": "A permission was refused.",
}


def decide(now: Situation) -> Verdict | Check | Complete | Reopen:
    return (
        hands_off(now)
        or background(now)
        or check_due(now)
        or weakened(now)
        or needs_user(now)
        or set_aside(now)
        or cannot_go_on(now)
        or guarded(now)
        or done(now)
        or at_limit(now)
        or now.unmet
        or Verdict(Reason.UNFINISHED, "Nothing shows that the work is done.")
    )


def hands_off(now: Situation) -> Verdict | None:
    """The stops that stackd must not act on, whatever the state of the work."""
    turn = now.turn
    if turn.summary:
        return Verdict(Reason.SUMMARISER, "The turn was the summariser's.")
    if now.ending:
        return Verdict(Reason.AWAITING_USER, f"Nothing until you write. {now.ending.summary}")
    if now.said_stop:
        return Verdict(Reason.SAID_STOP, "You said to stop. Say go on to resume.")
    if turn.finish in _INTERRUPTIONS:
        return Verdict(Reason(turn.finish), _INTERRUPTIONS[turn.finish])
    if now.paused:
        # The outcome outlasts the pause, so its words must be true after it too.
        summary = "The turn ended during a pause. After `stackd resume`, say go on."
        return Verdict(Reason.PAUSED, summary)
    if now.late:
        return Verdict(Reason.LATE, "The stop reached stackd too late to act on.")
    if turn.read_only:
        agent = one_line(turn.agent, 40) or "current"
        return Verdict(Reason.READ_ONLY, f"The {agent} agent is read-only.")
    if turn.rival:
        return Verdict(Reason.RIVAL_LOOP, "Another goal loop drives this session.")
    if turn.finish == "error":
        return _provider_error(now)
    return None


def _provider_error(now: Situation) -> Verdict:
    delay = now.resume_after_s
    if delay is None or now.limit:
        error = one_line(now.turn.error, 200) or "no details"
        return Verdict(Reason.PROVIDER_ERROR, f"The provider failed{_not_waited(now)}: {error}")
    if now.waited:
        return Verdict(Reason.RATE_LIMIT_OVER, "The provider's rate limit has passed.")
    return Verdict(Reason.RATE_LIMIT, f"Rate limited; resuming in {delay:g} seconds.")


def _not_waited(now: Situation) -> str:
    """The key that kept a rate limit from being waited out, if one did."""
    delay = now.turn.retry_after_s
    if now.turn.status != 429 or delay is None or now.limit:
        return ""
    key = "max_seconds" if delay > now.policy.waiting.max_seconds else "rate_limit_resumes"
    return f", and its delay of {delay:g} seconds is not waited out (waiting.{key})"


def background(now: Situation) -> Verdict | None:
    if not now.turn.background or now.waited:
        return None
    # A job may never end, as a server does not, so a question goes to the user at once.
    if now.reading.kind in ("question", "approval"):
        return _asks(now)
    return Verdict(Reason.BACKGROUND, f"Waiting for {plural(now.turn.background, 'job')}.")


def check_due(now: Situation) -> Check | Complete | Reopen | None:
    """Before a question is held, the checks run only if there are changes that they may prove."""
    if not _asks(now):
        return now.due
    if now.turn.question_open or not (now.auto and now.task.edited):
        return None
    if isinstance(now.due, Check) and now.due.why != "frame":
        return now.due._replace(why="question")
    return now.due


def weakened(now: Situation) -> Verdict | None:
    found = now.weakening
    unfinished = now.work.open or now.failing or now.due or now.turn.question_open
    if unfinished or now.task.state == "set_aside" or not found.bars_done:
        return None
    if not found.findings:
        return Verdict(Reason.TESTS_UNCHECKED, f"The work is not shown to be done. {found.unknown}")
    more = f" And {len(found.findings) - 1} more." if len(found.findings) > 1 else ""
    summary = f"The work does not count as done. {found.findings[0]}{more}"
    for_the_user = _asks(now) or now.gave_up or now.consult or at_limit(now)
    may_warn = now.task.may_warn and not for_the_user
    return Verdict(Reason.WEAKENED if may_warn else Reason.TESTS_WEAKENED, summary)


def needs_user(now: Situation) -> Verdict | None:
    # Proven work is done even so, and its outcome carries the question.
    settled = now.proven and now.all_closed and not (now.turn.question_open or now.gave_up)
    return None if settled else _asks(now)


def _asks(now: Situation) -> Verdict | None:
    """Why the agent waits for the user, if it does."""
    kind, words = now.reading
    if now.turn.question_open:
        return Verdict(Reason.QUESTION_OPEN, "The agent's question is open.")
    if kind in ("question", "approval"):
        return Verdict(Reason(kind), f'The agent says: "{words}"')
    more_to_do = now.work.open or (now.failing and not now.broken)
    # With nothing left that stackd knows of, only the user can say whether more is wanted.
    goes_on = more_to_do and now.policy.autonomy.continue_check_ins and not now.consult
    if kind == "check_in" and not (goes_on or now.check_may_answer):
        key = " (autonomy.continue_check_ins)" if more_to_do and not now.consult else ""
        return Verdict(Reason.CHECK_IN, f'The agent checks in{key}: "{words}"')
    if now.consult and (more_to_do or kind == "continuing"):
        summary = "You asked to be consulted between steps. /stack auto ends that."
        return Verdict(Reason.CHECK_IN, summary)
    if now.work.blocked and not now.work.open:
        frame = now.work.blocked[-1]
        return Verdict(Reason.BLOCKED, f"{name(frame)} is blocked: {one_line(frame.summary, 200)}")
    return None


def set_aside(now: Situation) -> Verdict | None:
    """The user has moved on to something else since the task halted."""
    if now.task.state != "set_aside":
        return None
    return Verdict(Reason.SET_ASIDE, f"The task is set aside until you say go on. {now.left_aside}")


def cannot_go_on(now: Situation) -> Verdict | None:
    """The work is not done, and another continuation would not help."""
    if now.broken:
        return Verdict(Reason.CHECK_CANNOT_RUN, now.broken)
    if now.gave_up:
        return Verdict(Reason.GAVE_UP, f'The agent gave up: "{now.claim.evidence}"')
    if now.work.open or now.failing:
        return None
    if (silence := now.unreported) and not now.proven:
        once = f"{silence.summary} It was continued once."
        return None if now.may_nudge else Verdict(Reason.UNFINISHED, once)
    if now.root.status == "invalidated":
        return Verdict(Reason.DROPPED, "The agent dropped your request.")
    if now.failed and not now.task_check_excuses_failures:
        return Verdict(Reason.FAILED, f"{name(now.failed[-1])} failed.")
    if now.goal.dropped and not (now.goal.finished or now.task_check_excuses_failures):
        return Verdict(Reason.DROPPED, "All the planned work was dropped.")
    if now.damaged:
        summary = "stackd's record of this task was damaged, so it cannot tell whether it is done."
        return Verdict(Reason.RECORD_LOST, f"{summary} Give the task again, or say /stack clear.")
    if now.lost and not now.proven:
        summary = "stackd has lost its record of this session, so it cannot tell what was asked."
        return Verdict(Reason.RECORD_LOST, summary)
    return None


def guarded(now: Situation) -> Verdict | None:
    """Without a proof, the command that was refused may have been the work itself."""
    if not now.refused or (now.proven and now.all_closed):
        return None
    if not (now.blames_the_guard or (now.all_closed and not now.unreported)):
        return None
    summary = f"The agent wanted to run `{now.refused[-1]}`, which only you can approve."
    return Verdict(Reason.GUARDED, summary)


def done(now: Situation) -> Verdict | None:
    if not now.all_closed:
        return None
    if now.proven:
        summary = "Proven: a check failed at the start, and all pass on the final files."
    elif now.unreported:
        return None
    elif now.grade == "unbroken":
        summary = "Unbroken: your checks pass, but none was seen to go from failing to passing."
    elif now.grade == "none":
        summary = "No proof: no work is open, and no check of yours covers it."
    else:
        return None
    aside = " Earlier work is set aside until you say go on." if now.work.set_aside else ""
    return Verdict(Reason.DONE, summary + aside)


def at_limit(now: Situation) -> Verdict | None:
    limits, tally = now.policy.limits, now.tally
    if now.limit:
        return Verdict(Reason.LIMIT, now.limit)
    # Both are named when both are reached, as to raise one would then change nothing.
    stalls = []
    if tally.stalls >= limits.stalls:
        rounds = plural(tally.stalls, "continuation")
        stalls.append(f"{rounds} brought no progress (limits.stalls).")
    if now.only_tests_fail and tally.same_failure >= limits.same_failure:
        rounds = plural(tally.same_failure, "continuation")
        unchanged = f"The check's failure never changed in {rounds}, whatever was edited"
        stalls.append(f"{unchanged} (limits.same_failure).")
    elif stalls and tally.same_failure:
        stalls.append("The check's failure never changed.")
    if stalls:
        return Verdict(Reason.STALLED, " ".join(stalls))
    if now.continuations >= limits.continuations:
        most = plural(limits.continuations, "continuation")
        return Verdict(Reason.LIMIT, f"The limit of {most} is reached (limits.continuations).")
    return None
