"""The user writes: whether the task goes on, is set aside, or gives way to a new one."""

import re

from stackd.core import autopilot, progress, undo
from stackd.events.inbound import UserMessage
from stackd.scoring.trail import Trail
from stackd.session import guard, layout, moves, request, rounds, subagents, tasks, work
from stackd.session.event_context import EventContext
from stackd.session.state import Focus, Goal, Progress, Spent
from stackd.text import clip, one_line
from stackd.words import user
from stackd.words.reader import SWITCH_SCORE
from stackd.words.switch import announced

_GOAL_KEPT = 1000
_SHORT_ANSWER = 80
# Matches a question mark, but not one that starts a URL's query.
_QUESTION = re.compile(r"\?(?!\w)|[？؟]")


def on_message(ctx: EventContext, event: UserMessage) -> None:
    session, text = ctx.session, event.text.strip()
    ctx.reply.logs.append(f"CHAT.MESSAGE session={session.id}")
    if session.parent:
        session.goal.text = session.goal.text or clip(text, _GOAL_KEPT)
        session.trail = Trail()
        session.move("working")
        subagents.on_request(ctx)
        return

    first = not session.goal.text
    mid_turn = session.running and not first
    undo.remember_point(ctx, event.message)
    switch = None
    if not first and (session.total.steps or session.todos):
        switch = ctx.rules.reader.switch(session.goal.text, session.last_words, text)
    # Between turns, a change to the files is the user's own.
    session.progress.may_have_written &= mid_turn
    before = session.files
    progress.see_files(session, event.files)
    if session.files != before and session.task.state != "given" and not mid_turn:
        # The agent must not be told to undo an edit that may be theirs.
        session.task.may_warn &= not session.task.has_checkpoints

    stops = user.opens_with_stop(text)
    _read_steering(ctx, text, stops)
    new_task = first or session.task.state == "given"
    goes_on = not (new_task or stops) and _goes_on(ctx, text, switch)
    if goes_on:
        _take_up_again(ctx)
    elif new_task or not (stops or mid_turn):
        _start_goal(ctx, text, first)
    _renew(ctx)
    guard.on_message(ctx, text)

    if first and not session.context_due:
        # The request is all the context that a bare root has, so nothing more is sent.
        layout.context(ctx, moves.root(ctx))
        ctx.reply.logs.append("Frame context injected: the system text alone, for a bare root")
    if switch is not None and not (goes_on or stops):
        session.switch = switch
        autopilot.score(ctx)
        session.switch = None


def _read_steering(ctx: EventContext, text: str, stops: bool) -> None:
    session = ctx.session
    session.consult |= user.wants_check_ins(text)
    if stops:
        if not (ctx.paused and session.paused == "user"):
            session.paused, session.paused_tick = "words", ctx.tick
    elif session.paused == "words" and user.opens_with_go_on(text):
        session.paused = None


def _goes_on(ctx: EventContext, text: str, switch: float | None) -> bool:
    """Whether the message continues the earlier work: it answers the agent, or says to go on."""
    session, ending = ctx.session, ctx.session.ending
    if session.task.resumes or user.says_go_on(text):
        return True
    if session.task.open and user.opens_with_go_on(text):
        return True
    if ending is None or ending.outcome != "needs_you":
        return False
    # A question in reply is no answer. A short reply has too few words to be read as a new task.
    other_task = len(text) > _SHORT_ANSWER and (switch or 0) >= SWITCH_SCORE
    return not (_QUESTION.search(text) or other_task or announced(text))


def _take_up_again(ctx: EventContext) -> None:
    session = ctx.session
    blocked = work.blocked_in_goal(ctx)
    # An answer goes on with the work that was being done, not with what was set aside before.
    if session.task.resumes or not (session.ending and session.ending.outcome == "needs_you"):
        if session.goal.suspended or not (blocked or work.survey(ctx).open):
            blocked = ctx.tree.blocked(session.id)
        tasks.take_up(session)
    for frame in blocked:
        moves.enter(ctx, frame)


def _start_goal(ctx: EventContext, text: str, first: bool) -> None:
    session, task = ctx.session, ctx.session.task
    left = work.survey(ctx)
    unfinished = left.open or left.blocked or tasks.binding(session)
    if not first and (task.state == "set_aside" or (task.state == "active" and unfinished)):
        task.state = "set_aside"
    else:
        tasks.begin(ctx)
    session.goal = Goal(text=clip(text, _GOAL_KEPT) or "(no text)", tick=ctx.tick)
    session.goal.suspended = not first
    # "Go on" refers to the task whose record was lost. Any other request is a new, known one.
    session.lost &= user.opens_with_go_on(text)
    request.keep(ctx, text)
    frame = moves.root(ctx)
    if first and not frame.criteria:
        moves.name_root(ctx, frame)
    elif not first and not ctx.tree.open_tasks(session.id):
        moves.change(ctx, frame, criteria=session.goal.text)
    if session.task.given and session.task.tick == ctx.tick and session.folder and not session.run:
        ctx.warn(f"The checks run in {one_line(ctx.project.path, 300)}, the project's root.")


def _renew(ctx: EventContext) -> None:
    """Reset what lasts for one message of the user's: limits, stalls and open questions."""
    session = ctx.session
    if not session.task.open:
        tasks.begin(ctx)
    tasks.pin(ctx)
    session.task.resumes = False
    if session.run:
        session.run.started = True
    moves.end_automatic(ctx, "invalidated", "The user wrote again.")
    moves.reopen(ctx, moves.root(ctx))
    # The user may have changed what no fingerprint shows.
    session.stale_tick = ctx.tick
    session.drop_held_stops(and_baseline=True)
    session.focus = {key: Focus(call=old.call) for key, old in session.focus.items()}
    session.spent, session.trail, session.circling_since = Spent(), Trail(), None
    session.progress = Progress(
        may_have_written=session.progress.may_have_written,
        stop_states=[session.files],
        compaction_states=[progress.work_state(session)],
    )
    session.unanswered, session.question = None, ""
    session.move("working")
    ctx.refresh_policy()
    rounds.score_start(ctx)
