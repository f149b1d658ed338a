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
from stackd.session.scene import Scene
from stackd.text import one_line


def enforce_limits(scene: Scene) -> bool:
    """End the turn if a limit is reached. True if the turn is ending."""
    if not scene.may_act:
        return False
    for session in (scene.top, scene.session):
        if session.phase == "halted":
            scene.reply.order = Halt(session=session.id)
            return True
    if reached := limits.reached(scene.top.spent, scene.policy.limits):
        outcome.halt(scene.of(scene.top), Verdict(Reason.LIMIT, reached))
    return bool(reached)


def score(scene: Scene, ran_check: bool = False) -> None:
    """`ran_check`: the agent has itself run its frame's check, and it passed."""
    session, autonomy = scene.session, scene.policy.autonomy
    if autonomy.level == "manual" or scene.paused:
        return
    _end_cleared_failure(scene)
    signals = advice.signals(scene)
    if ran_check:
        signals.check = True
    pushes, pops = score_push(signals, scene.policy), score_pop(signals, scene.policy)
    session.scores = {each.name: each.value for each in pushes + pops}
    pushes = _reaching(pushes, autonomy.push_threshold)
    pops = _reaching(pops, autonomy.pop_threshold)
    if pushes or pops or session.circling_since is not None:
        _act(scene, pushes, pops, checked=signals.check is not None)


def _reaching(ranked: list[Score], threshold: int) -> list[Score]:
    if not ranked or ranked[0].value < threshold:
        return []
    return [each for each in ranked if each.value >= threshold]


def _act(scene: Scene, pushes: list[Score], pops: list[Score], checked: bool) -> None:
    session = scene.session
    circling = next((each for each in pops if each.name == "stagnation"), None)
    if _goes_on_circling(scene, circling):
        return
    if moves.active(scene).kind == "automatic":
        pushes = [each for each in pushes if each.name != "failure_boundary"]
    if scene.auto or not checked:
        # `auto` completes a frame itself when the turn ends, and needs no advice for it.
        pops = [each for each in pops if each.name != "goal_completion"]
    if firing := _first_cool(scene, pushes):
        _push(scene, firing)
    if firing := _first_cool(scene, pops):
        _advise(scene, "pop", firing)
    if circling and session.circling_since is None and "stagnation" in moves.focus(scene).cooling:
        session.circling_since = session.total.steps


def _first_cool(scene: Scene, scores: list[Score]) -> Score | None:
    """The strongest score that is not cooling down. Each time it fires, its cooldown doubles."""
    cooling, step = moves.focus(scene).cooling, scene.session.total.steps
    for each in scores:
        until, length = cooling.get(each.name, (0, 0))
        if step >= until:
            length = 2 * length or scene.policy.autonomy.cooldown_steps
            cooling[each.name] = (step + length, length)
            return each
    return None


def _advise(scene: Scene, action: Literal["push", "pop"], firing: Score) -> None:
    summary = advice.ADVICE[firing.name]
    scene.decide(action, firing.name, False, summary=summary, evidence=[firing.evidence])
    advice.suggest(scene, action, firing)


def _push(scene: Scene, firing: Score) -> None:
    parent = moves.own(scene)
    room = len(scene.tree) < MAX_FRAMES and len(scene.tree.ancestors(parent)) < MAX_DEPTH
    if firing.name != "failure_boundary" or not scene.may_act or not room:
        _advise(scene, "push", firing)
        return
    moves.book(scene)
    frame = moves.create(
        scene,
        parent,
        "in_progress",
        kind="automatic",
        title=one_line(f"Failure: {firing.evidence}", 100),
        criteria="The failing command succeeds.",
    )
    scene.session.active = frame.id
    scene.session.count("pushes")
    summary = "A frame is pushed for the failure; it ends when the failure clears."
    scene.decide("push", firing.name, True, summary=summary, evidence=[firing.evidence])
    advice.tell(scene, firing)


def _end_cleared_failure(scene: Scene) -> None:
    frame = moves.active(scene)
    if frame.kind == "automatic" and not scene.session.trail.failures:
        scene.decide("pop", "failure_cleared", True, summary=f"{name(frame)} has cleared.")
        moves.end_automatic(scene, "completed", "The failure cleared.")
        scene.session.count("pops")


def _goes_on_circling(scene: Scene, circling: Score | None) -> bool:
    """End the turn of an agent that was told that it goes in circles, and still does."""
    session = scene.session
    if session.circling_since is None:
        return False
    if circling is None:
        session.circling_since = None
        advice.follow(scene, "stagnation")
        return False
    grace = scene.policy.heuristics.stagnation.grace_steps
    if not scene.may_act or session.total.steps - session.circling_since < grace:
        return False
    summary = f"The agent went on in circles after advice: {circling.evidence}"
    scene.decide("pop", "stagnation", True, summary=summary, evidence=[circling.evidence])
    session.count("pops")
    outcome.halt(scene, Verdict(Reason.STAGNATION, summary))
    return True
