"""Carrying out the stop decision when a turn ends."""

import re

from stackd.core import continuation, findings, outcome, progress, situation, stop
from stackd.core.situation import Check, Complete, Reopen, Situation, Verdict
from stackd.events.inbound import ContinuationFailed, TurnEnded
from stackd.events.outbound import Continue, Notice, Wait
from stackd.events.reasons import Reason
from stackd.frames.drawing import name
from stackd.frames.frame import Frame
from stackd.scoring.trail import Trail
from stackd.session import advice, checks, layout, moves, rounds, subagents
from stackd.session.event_context import EventContext, digest
from stackd.session.state import remember
from stackd.text import one_line, tail
from stackd.words.reader import HELD, Claim

_OVERFLOW = re.compile(r"too long|context.{0,20}(?:length|window|limit)", re.IGNORECASE)
_QUESTION_KEPT = 20_000
# For a turn without last words, as with structured output: checks and open work decide.
_NO_WORDS = Claim("finished", "")


def on_end(ctx: EventContext, event: TurnEnded) -> None:
    session = ctx.session
    first_report = remember(session.turns, digest(event.turn), 16)
    interrupted = event.finish not in ("stop", "length")
    if not first_report and not (interrupted and session.running):
        return
    session.drop_held_stops(and_baseline=True)
    session.spent.stops += not (event.summary or event.question_open)
    if not event.summary:
        outcome.wake(ctx)
    progress.see_files_for_check(session, event.files)
    findings.note_changes(ctx, event.changed, event.saved)
    session.last_words = tail(event.text or "", 600)
    moves.flush_usage(ctx)
    subagents.settle(ctx, reported=True)
    _unfold_if_refused(ctx, event)

    if session.parent:
        if session.running:
            session.move("idle")
        subagents.on_stop(ctx, event)
    elif ctx.policy.autonomy.level == "manual":
        outcome.conclude(ctx, Verdict(Reason.MANUAL, "At the manual level, stops are not judged."))
    elif session.phase == "halted":
        findings.bring_up_to_date(ctx)
    elif not (session.ending and session.ending.reason == event.finish):
        judge(ctx, event)


def judge(ctx: EventContext, event: TurnEnded) -> None:
    """Make the stop decision and carry it out: order a check, continue, wait or conclude."""
    session, reader, text = ctx.session, ctx.rules.reader, event.text or ""
    reading = session.unanswered or reader.stop(text)
    claim = _NO_WORDS if event.text is None else reader.claim(text)
    # The answer to the host's question tool comes without a message.
    in_words = event.finish == "stop" and not (event.summary or event.question_open)
    if in_words and reading.kind in HELD and not session.unanswered:
        session.unanswered, session.question = reading, tail(text, _QUESTION_KEPT)
    while True:
        now = situation.observe(ctx, event, reading, claim)
        verdict = stop.decide(now)
        if event.unsaved and not ctx.late and _needs_checkpoint(ctx, verdict):
            rounds.ask_for_save(ctx)
            return
        if isinstance(verdict, Complete):
            _complete(ctx, verdict.frame)
        elif isinstance(verdict, Reopen):
            moves.reopen_completed(ctx, verdict.frame)
            layout.tell(ctx, f"{name(verdict.frame)} is open again, as its check now fails.")
        else:
            break

    if isinstance(verdict, Check):
        if ctx.auto:
            ctx.hold(event, checks.order(ctx, verdict.command, verdict.why))
            return
        summary = f"The check `{one_line(verdict.command)}` has not passed; only auto runs it."
        verdict = Verdict(Reason.CHECK_DUE, summary)

    rounds.score_stop(ctx)
    action, evidence, signals = verdict.reason.action, _evidence(now, verdict), _signals(now)
    if action not in ("continue", "wait"):
        question = _question(ctx, now, verdict)
        outcome.conclude(ctx, verdict, evidence=evidence, question=question, signals=signals)
        return
    details = {"summary": verdict.summary, "evidence": evidence, "signals": signals}
    ctx.decide(action, verdict.reason, ctx.auto, **details)
    if ctx.auto:
        (_continue if action == "continue" else _wait)(ctx, now, verdict)
        return
    session.move("idle")
    if action == "continue":
        hint = f"{verdict.summary} At the auto level the agent would be continued: /stack auto"
        ctx.reply.notices.append(Notice(level="info", text=hint))


def on_continuation_failed(ctx: EventContext, event: ContinuationFailed) -> None:
    if not (ctx.session.spent.stops and ctx.session.running):
        # The user has written since, or the turn has had another outcome.
        return
    summary = f"The host started no turn for a continuation, twice. {one_line(event.error, 200)}"
    outcome.conclude(ctx, Verdict(Reason.CONTINUATION_FAILED, summary.strip()))


def _needs_checkpoint(ctx: EventContext, verdict: Verdict | Check | Complete | Reopen) -> bool:
    """An outcome names what has changed, and a check's result is kept with its round."""
    continues = isinstance(verdict, Verdict) and verdict.reason.action == "continue"
    return not (continues and rounds.save_may_wait(ctx.session))


def _question(ctx: EventContext, now: Situation, verdict: Verdict) -> str | None:
    text = tail(now.turn.text or "", _QUESTION_KEPT)
    about_tests = verdict.reason in (Reason.TESTS_WEAKENED, Reason.TESTS_UNCHECKED)
    if verdict.reason is Reason.BLOCKED or (about_tests and now.work.blocked):
        frame = now.work.blocked[-1]
        return "\n\n".join(filter(None, [frame.results or frame.summary, text]))
    if verdict.reason.outcome not in ("done", "needs_you"):
        return None
    our_question = about_tests or verdict.reason is Reason.GUARDED
    asks = (verdict.reason.action == "ask" and not our_question) or now.reading.kind == "check_in"
    return ctx.session.question or (text if asks or text.endswith(("?", "？")) else None)


def _complete(ctx: EventContext, frame: Frame) -> None:
    results = f"Its check `{one_line(frame.check, 200)}` passes."
    summary = f"{name(frame)} is completed: its check passes and nothing in it is open."
    ctx.decide("pop", "goal_completion", True, summary=summary, frame=frame.id)
    proofs = [ctx.session.checks[frame.check].proof]
    moves.end(ctx, frame, "completed", results=results, proofs=proofs)
    advice.follow(ctx, "goal_completion")
    ctx.session.count("pops")
    layout.tell(ctx, f"stackd has popped {name(frame)} as completed, as its check passes.")


def _continue(ctx: EventContext, now: Situation, verdict: Verdict) -> None:
    session = ctx.session
    ctx.reply.order = Continue(text=continuation.compose(ctx, now, verdict.reason))
    session.task.may_warn &= verdict.reason is not Reason.WEAKENED
    if verdict.reason is Reason.RATE_LIMIT_OVER:
        session.spent.resumes += 1
    else:
        progress.commit(session, now.tally, now.failing)
        session.spent.continuations += 1
        session.progress.nudged = verdict == now.unreported
    if now.tally.fails_anew:
        # The check fails differently, so a repeated command is making progress outside the files.
        session.trail, session.circling_since = Trail(), None
    moves.reopen(ctx, moves.root(ctx))
    ctx.reply.notices.append(Notice(level="info", text=f"Continuing. {verdict.summary}"))


def _wait(ctx: EventContext, now: Situation, verdict: Verdict) -> None:
    if verdict.reason is Reason.BACKGROUND:
        seconds = ctx.policy.waiting.background_seconds
        order = Wait(ref=now.turn.id, until="background", seconds=seconds)
    else:
        order = Wait(ref=now.turn.id, until="time", seconds=now.resume_after_s or 0)
    ctx.hold(now.turn, order)
    ctx.reply.notices.append(Notice(level="info", text=verdict.summary))


def _unfold_if_refused(ctx: EventContext, event: TurnEnded) -> None:
    refused = event.finish == "error" and event.status in (400, 422)
    if refused and not _OVERFLOW.search(event.error) and layout.load(ctx).folds:
        layout.unfold(ctx)
        ctx.warn("The provider refused a folded request, so this session is unfolded. Say go on.")


def _evidence(now: Situation, verdict: Verdict) -> list[str]:
    lines = []
    # A question over finished work is in the outcome's `question` alone.
    said = now.reading.kind != "report" and verdict.reason is not Reason.DONE
    if said and now.reading.evidence not in verdict.summary:
        lines.append(f'The agent said: "{now.reading.evidence}"')
    elif verdict.reason is Reason.TESTS_WEAKENED and now.turn.text:
        lines.append(f'The agent said: "{one_line(now.turn.text, 600)}"')
    lines += [f"Open frame: {name(frame)}" for frame in now.work.frames[:5]]
    lines += [f"Open todo: {one_line(todo.text)}" for todo in now.work.todos[:5]]
    if now.failing:
        lines += checks.failing_tests(now.failing.proof.tests)
    if now.failing and now.failing.output:
        lines.append(f"The check's output ends: {tail(now.failing.output, 400)}")
    return lines


def _signals(now: Situation) -> dict[str, str | int | float | bool]:
    return {
        "finish": now.turn.finish,
        "last_words": now.reading.kind,
        "open_frames": len(now.work.frames),
        "open_todos": len(now.work.todos),
        "suspended": now.goal.suspended,
        "progress": now.tally.progressed,
        "stalls": now.tally.stalls,
        "continuations": now.continuations,
    }
