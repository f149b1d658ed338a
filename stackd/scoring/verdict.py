"""Scores the enabled heuristics. The verdict is the strongest of them, never a mean."""

from collections.abc import Callable
from operator import attrgetter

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
from stackd.scoring.scale import Score
from stackd.scoring.signals import Signals

__all__ = ["POPS", "PUSHES", "Score", "score_pop", "score_push"]

_VALUE = attrgetter("value")
Scorers = dict[Heuristic, Callable[[Signals, Policy], Score]]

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


def _ranked(scorers: Scorers, signals: Signals, policy: Policy) -> list[Score]:
    enabled = policy.autonomy.heuristics
    scores = [score(signals, policy) for name, score in scorers.items() if name in enabled]
    scores.sort(key=_VALUE, reverse=True)
    return scores


def score_push(signals: Signals, policy: Policy) -> list[Score]:
    return _ranked(PUSHES, signals, policy)


def score_pop(signals: Signals, policy: Policy) -> list[Score]:
    return _ranked(POPS, signals, policy)
