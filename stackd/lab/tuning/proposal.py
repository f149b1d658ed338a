"""Choosing a better value for a key from a sweep, if there is enough history to tell."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from stackd.lab.tuning.sweep import Sweep, Value
from stackd.lab.tuning.tally import Tally
from stackd.scoring.verdict import PUSHES
from stackd.text import plural

# The shares of sessions that may get a false alarm.
GOOD_FLAGGED = 0.005
MOVING_FLAGGED = 0.11
GOOD_PUSHED = 0.10
LEAST_GOOD = 20
LEAST_STUCK = 10
# A change must help by at least this many sessions or steps.
_MARGIN = 2

Side = Literal["pop", "push"]


class Proposal(NamedTuple):
    key: str
    value: Value
    reason: str


def side(key: str) -> Side | None:
    """Whether the key affects pushes or pops. History has no labels to judge other keys by."""
    if key == "autonomy.pop_threshold" or key.startswith("heuristics.stagnation."):
        return "pop"
    pushes = (f"heuristics.{name}." for name in PUSHES)
    return "push" if key.startswith(("autonomy.push_threshold", *pushes)) else None


def caveats(sweeps: list[Sweep]) -> Iterator[str]:
    now, sides = sweeps[0].now, {side(sweep.key) for sweep in sweeps}
    if unjudged := [sweep.key for sweep in sweeps if side(sweep.key) is None]:
        yield f"History has no labels by which to judge {', '.join(unjudged)}: choose by the table."
    if sides == {None}:
        return
    if now.good < LEAST_GOOD:
        yield (
            f"There is too little data to propose a change: {plural(now.good, 'session')} "
            f"went well, and it takes {LEAST_GOOD}."
        )
    elif "pop" in sides and now.stuck < LEAST_STUCK:
        yield (
            f"There is too little data to tell what stagnation misses: {plural(now.stuck, 'run')} "
            f"labelled stuck, and it takes {LEAST_STUCK}. Only false alarms were weighed."
        )


def propose(sweeps: list[Sweep]) -> list[Proposal]:
    """One change at most for each side, since each key was tried with the others as they are."""
    if not sweeps or (now := sweeps[0].now).good < LEAST_GOOD:
        return []
    proposals = []
    for name in get_args(Side):
        options = [
            (_rank(name, tally), -abs(value - s.current), s.key, value, tally)
            for s in sweeps
            for value, tally in s.results.items()
            if side(s.key) == name
            and _excess_alarms(name, tally) <= 0
            and _is_clearly_better(name, tally, now)
        ]
        if options:
            *_, key, value, tally = max(options, key=lambda option: option[:2])
            proposals.append(Proposal(key, value, _reason(name, now, tally)))
    return proposals


def _excess_alarms(name: Side, tally: Tally) -> int:
    """False alarms beyond those allowed."""
    if name == "push":
        return tally.good_pushed - int(GOOD_PUSHED * tally.good)
    return max(
        tally.good_flagged - int(GOOD_FLAGGED * tally.good),
        tally.moving_flagged - int(MOVING_FLAGGED * tally.moving),
    )


def _is_clearly_better(name: Side, tally: Tally, now: Tally) -> bool:
    if _excess_alarms(name, now) >= _MARGIN:
        return True
    if name == "push" or now.stuck < LEAST_STUCK or tally.caught < now.caught:
        return False
    return tally.caught - now.caught >= _MARGIN or (now.late or 0) - (tally.late or 0) >= _MARGIN


def _rank(name: Side, tally: Tally) -> tuple[float, ...]:
    """Orders the values with few enough false alarms: the more they catch, the higher."""
    if name == "push":
        return (tally.actions["push"],)
    if tally.stuck < LEAST_STUCK:
        return (tally.actions["pop"],)
    return tally.caught, -(tally.late or 0), -tally.good_flagged


def _reason(name: Side, now: Tally, then: Tally) -> str:
    if name == "push":
        return f"good sessions with push advice: {now.good_pushed:,} -> {then.good_pushed:,}"
    reason = f"good sessions flagged: {now.good_flagged:,} -> {then.good_flagged:,}"
    if now.stuck:
        reason += f"; stuck runs caught: {now.caught:,} -> {then.caught:,}"
    if now.late is not None and then.late is not None:
        reason += f"; steps late: {now.late:g} -> {then.late:g}"
    return reason
