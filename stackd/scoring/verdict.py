"""Scores the enabled heuristics. The verdict is the strongest of them, never a mean."""

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from stackd.policy.model import Heuristic, Policy
from stackd.scoring import (
    complexity,
    context_overflow,
    context_switch,
    duration,
    failure_boundary,
    goal_completion,
    stagnation,
)
from stackd.scoring.signals import Signals

Scorers = dict[Heuristic, Callable[[Signals, Policy], tuple[int, str]]]

# In a tie, the earlier one wins.
PUSHES: Scorers = {
    "failure_boundary": failure_boundary.score,
    "context_switch": context_switch.score,
    "complexity": complexity.score,
    "duration": duration.score,
}
POPS: Scorers = {
    "goal_completion": goal_completion.score,
    "stagnation": stagnation.score,
    "context_overflow": context_overflow.score,
}


class Score(NamedTuple):
    name: Heuristic
    value: int
    evidence: str


def _ranked(scorers: Scorers, signals: Signals, policy: Policy) -> list[Score]:
    enabled = policy.autonomy.heuristics
    scores = [Score(n, *score(signals, policy)) for n, score in scorers.items() if n in enabled]
    return sorted(scores, key=attrgetter("value"), reverse=True)


def score_push(signals: Signals, policy: Policy) -> list[Score]:
    return _ranked(PUSHES, signals, policy)


def score_pop(signals: Signals, policy: Policy) -> list[Score]:
    return _ranked(POPS, signals, policy)
