"""Scoring after each step, and what `suggest` and `auto` do with the scores."""

from typing import Literal

from stackd.core import limits, outcome
from stackd.core.situation import Verdict
from stackd.events.outbound import Halt
from stackd.events.reasons import Reason
from stackd.frames.drawing import name
from stackd.frames.tree import MAX_DEPTH, MAX_FRAMES
from stackd.scoring.verdict import Score, score_pop, score_push
from stackd.session import advice, moves
from stackd.session.event_context import EventContext
from stackd.text import one_line, plural


def enforce_limits(ctx: EventContext) -> bool:
    """End the turn if a limit is reached. True if the turn is ending."""
    if not ctx.may_act:
        return False
    for session in (ctx.top, ctx.session):
        if session.phase == "halted":
            ctx.reply.order = Halt(session=session.id)
            return True
    if reached := limits.reached(ctx.top.spent, ctx.policy.limits):
        outcome.halt(ctx.of(ctx.top), Verdict(Reason.LIMIT, reached))
    return bool(reached)


def score(ctx: EventContext, ran_check: bool = False) -> None:
    """Score the heuristics, and act on those that fire.

    `ran_check`: the agent has itself run its frame's check, and it passed.
    """
    session, autonomy = ctx.session, ctx.policy.autonomy
    if autonomy.level == "manual" or ctx.paused:
        return
    _end_cleared_failure(ctx)
    signals = advice.signals(ctx)
    if ran_check:
        signals.check = True
    pushes, pops = score_push(signals, ctx.policy), score_pop(signals, ctx.policy)
    session.scores = {each.name: each.value for each in pushes + pops}
    pushes = _at_or_over(pushes, autonomy.push_threshold)
    pops = _at_or_over(pops, autonomy.pop_threshold)
    if pushes or pops or session.circling_since is not None:
        _act(ctx, pushes, pops, checked=signals.check is not None)


def _at_or_over(ranked: list[Score], threshold: int) -> list[Score]:
    if not ranked or ranked[0].value < threshold:
        return []
    return [each for each in ranked if each.value >= threshold]


def _act(ctx: EventContext, pushes: list[Score], pops: list[Score], checked: bool) -> None:
    session = ctx.session
    circling = next((each for each in pops if each.name == "stagnation"), None)
    if _goes_on_circling(ctx, circling):
        return
    if moves.active(ctx).kind == "automatic":
        pushes = [each for each in pushes if each.name != "failure_boundary"]
    if ctx.auto or not checked:
        # `auto` completes a frame itself when the turn ends, and needs no advice for it.
        pops = [each for each in pops if each.name != "goal_completion"]
    if firing := _first_off_cooldown(ctx, pushes):
        _push(ctx, firing)
    if firing := _first_off_cooldown(ctx, pops):
        _advise(ctx, "pop", firing)
    if circling and session.circling_since is None and "stagnation" in moves.focus(ctx).cooling:
        session.circling_since = session.total.steps


def _first_off_cooldown(ctx: EventContext, scores: list[Score]) -> Score | None:
    """The strongest score that is not cooling down. Each time it fires, its cooldown doubles."""
    cooling, step = moves.focus(ctx).cooling, ctx.session.total.steps
    for each in scores:
        until, length = cooling.get(each.name, (0, 0))
        if step >= until:
            length = 2 * length or ctx.policy.autonomy.cooldown_steps
            cooling[each.name] = (step + length, length)
            return each
    return None


def _advise(ctx: EventContext, action: Literal["push", "pop"], firing: Score) -> None:
    summary = advice.ADVICE[firing.name]
    ctx.decide(action, firing.name, False, summary=summary, evidence=[firing.evidence])
    advice.suggest(ctx, action, firing)


def _push(ctx: EventContext, firing: Score) -> None:
    parent = moves.own(ctx)
    room = len(ctx.tree) < MAX_FRAMES and len(ctx.tree.ancestors(parent)) < MAX_DEPTH
    if firing.name != "failure_boundary" or not ctx.may_act or not room:
        _advise(ctx, "push", firing)
        return
    moves.flush_usage(ctx)
    frame = moves.create(
        ctx,
        parent,
        "in_progress",
        kind="automatic",
        title=one_line(f"Failure: {firing.evidence}", 100),
        criteria="The failing command succeeds.",
    )
    ctx.session.active = frame.id
    ctx.session.count("pushes")
    summary = "A frame is pushed for the failure; it ends when the failure clears."
    ctx.decide("push", firing.name, True, summary=summary, evidence=[firing.evidence])
    advice.tell(ctx, firing)


def _end_cleared_failure(ctx: EventContext) -> None:
    frame = moves.active(ctx)
    if frame.kind == "automatic" and not ctx.session.trail.failures:
        ctx.decide("pop", "failure_cleared", True, summary=f"{name(frame)} has cleared.")
        moves.end_automatic(ctx, "completed", "The failure cleared.")
        ctx.session.count("pops")


def _goes_on_circling(ctx: EventContext, circling: Score | None) -> bool:
    """End the turn of an agent that was told that it goes in circles, and still does."""
    session = ctx.session
    if session.circling_since is None:
        return False
    if circling is None:
        session.circling_since = None
        advice.follow(ctx, "stagnation")
        return False
    grace = ctx.policy.heuristics.stagnation.grace_steps
    if not ctx.may_act or session.total.steps - session.circling_since < grace:
        return False
    after = f"{plural(grace, 'step')} after advice (heuristics.stagnation.grace_steps)"
    summary = f"The agent went on in circles for {after}: {circling.evidence}"
    ctx.decide("pop", "stagnation", True, summary=summary, evidence=[circling.evidence])
    session.count("pops")
    outcome.halt(ctx, Verdict(Reason.STAGNATION, summary))
    return True
