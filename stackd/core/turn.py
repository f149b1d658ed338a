"""Carrying out the stop decision when a turn ends."""

import re

from stackd.core import continuation, outcome, progress, situation, stop
from stackd.core.situation import Check, Complete, Situation, Verdict
from stackd.events.inbound import ContinuationFailed, TurnEnded
from stackd.events.outbound import Continue, Notice, Wait
from stackd.frames.drawing import name
from stackd.session import advice, checks, layout, moves, subagents
from stackd.session.scene import Scene, digest
from stackd.session.state import remember
from stackd.text import one_line, tail
from stackd.words.reader import HELD

_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|testdata)/|(?:^|/)(?:test_|conftest\.)"
    r"|[._-](?:tests?|spec)\.\w{1,9}$|[a-z]Tests?\.\w{1,9}$|(?:^|/)tests?\.\w{1,9}$"
)
_OVERFLOW = re.compile(r"too long|context.{0,20}(?:length|window|limit)", re.IGNORECASE)
_TESTS_LISTED = 40


def on_end(scene: Scene, event: TurnEnded) -> None:
    session = scene.session
    first_report = remember(session.turns, digest(event.turn), 16)
    interrupted = event.finish not in ("stop", "length")
    if not first_report and not (interrupted and session.running):
        return
    session.drop_held_stops()
    session.spent.stops += not (event.summary or event.question_open)
    progress.see_files_for_check(session, event.files)
    tests = (one_line(p, 200) for p in event.changed if _TEST_FILE.search(p[-300:]))
    session.changed_tests = list(dict.fromkeys([*session.changed_tests, *tests]))[:_TESTS_LISTED]
    session.last_words = tail(event.text or "", 600)
    moves.book(scene)
    subagents.settle(scene, reported=True)
    _unfold_if_refused(scene, event)

    if session.parent:
        session.running = False
        subagents.on_stop(scene, event)
    elif scene.policy.autonomy.level == "manual":
        session.running = False
        scene.decide("stop", "manual", False, summary="At the manual level, stops are not judged.")
    elif not (session.ending and (session.ending.halted or session.ending.reason == event.finish)):
        judge(scene, event)


def judge(scene: Scene, event: TurnEnded) -> None:
    now = situation.observe(scene, event)
    # The answer to the host's question tool comes without a message.
    in_words = event.finish == "stop" and not (event.summary or event.question_open)
    if in_words and now.reading.kind in HELD:
        scene.session.unanswered = now.reading
    while isinstance(verdict := stop.decide(now), Complete):
        _complete(scene, verdict)
        now = situation.observe(scene, event)

    if isinstance(verdict, Check):
        if scene.auto:
            scene.hold(event, checks.order(scene, event.id, verdict.command))
            return
        summary = f"The check `{one_line(verdict.command)}` has not passed; only auto runs it."
        verdict = Verdict("continue", "check_due", summary)

    details = {"evidence": _evidence(now), "signals": _signals(now)}
    if verdict.action not in ("continue", "wait"):
        outcome.conclude(scene, verdict, False, **details)
        return
    scene.decide(verdict.action, verdict.reason, scene.auto, summary=verdict.summary, **details)
    scene.session.ending, scene.session.running = None, scene.auto
    if scene.auto:
        (_continue if verdict.action == "continue" else _wait)(scene, now, verdict)
    elif verdict.action == "continue":
        text = f"{verdict.summary} At the auto level the agent would be continued: /stack auto"
        scene.reply.notices.append(Notice(level="info", text=text))


def on_continuation_failed(scene: Scene, event: ContinuationFailed) -> None:
    if not scene.session.spent.stops:
        # The user has written since, and that turn is supervised afresh.
        return
    summary = f"The host started no turn for a continuation, twice. {one_line(event.error, 200)}"
    outcome.conclude(scene, Verdict("stop", "continuation_failed", summary.strip(), "error"))


def _complete(scene: Scene, verdict: Complete) -> None:
    frame = verdict.frame
    results = f"Its check `{one_line(frame.check, 200)}` passes."
    summary = f"{name(frame)} is completed: its check passes and nothing in it is open."
    scene.decide("pop", "goal_completion", True, summary=summary, frame=frame.id)
    moves.end(scene, frame, "completed", results=results, verified=True)
    advice.follow(scene, "goal_completion")
    scene.session.count("pops")
    layout.tell(scene, f"stackd has popped {name(frame)} as completed, as its check passes.")


def _continue(scene: Scene, now: Situation, verdict: Verdict) -> None:
    session = scene.session
    scene.reply.order = Continue(text=continuation.compose(scene, now))
    if verdict.reason == "rate_limit_over":
        session.spent.resumes += 1
    else:
        progress.commit(session, now.tally, now.failing[1] if now.failing else None)
        session.spent.continuations += 1
        session.progress.nudged = verdict.reason in ("cut_off", "announced_step")
    moves.reopen(scene, moves.root(scene))
    scene.reply.notices.append(Notice(level="info", text=f"Continuing. {verdict.summary}"))


def _wait(scene: Scene, now: Situation, verdict: Verdict) -> None:
    if verdict.reason == "background":
        seconds = scene.policy.waiting.background_seconds
        order = Wait(ref=now.turn.id, until="background", seconds=seconds)
    else:
        order = Wait(ref=now.turn.id, until="time", seconds=now.resume_after_s or 0)
    scene.hold(now.turn, order)
    scene.reply.notices.append(Notice(level="info", text=verdict.summary))


def _unfold_if_refused(scene: Scene, event: TurnEnded) -> None:
    refused = event.finish == "error" and event.status in (400, 422)
    if refused and not _OVERFLOW.search(event.error) and layout.load(scene).folds:
        layout.unfold(scene)
        scene.warn("The provider refused a folded request, so this session is unfolded. Say go on.")


def _evidence(now: Situation) -> list[str]:
    lines = []
    if now.reading.evidence:
        lines.append(f'The last words read as {now.reading.kind}: "{now.reading.evidence}"')
    lines += [f"Open frame: {name(frame)}" for frame in now.work.frames[:5]]
    lines += [f"Open todo: {one_line(todo.text)}" for todo in now.work.todos[:5]]
    if now.failing and now.failing[1].output:
        lines.append(f"The check's output ends: {tail(now.failing[1].output, 400)}")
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
