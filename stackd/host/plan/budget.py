"""What one run of a plan has spent, against its limits and each task's."""

import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from stackd.errors import UserError
from stackd.host.headless.result import Result
from stackd.policy.model import Limits
from stackd.store.history import History

_UNITS = {
    "minutes": "{:g} minutes",
    "tokens": "{:,.0f} tokens",
    "cost": "${:g}",
    "continuations": "{:g} continuations",
}


class Budget:
    def __init__(self, plan: Mapping[str, float], task: Limits, counts_cost: bool) -> None:
        self._plan, self._began = plan, time.monotonic()
        self._task = {n: getattr(task, n) for n in _UNITS if counts_cost or n != "cost"}
        self._spent: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        self._before: dict[str, tuple[str, dict[str, float]]] = {}
        """For each task whose agent works: its worktree, and what had been spent there."""

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def begin(self, key: str, worktree: str) -> dict[str, float]:
        """Note that a round begins, and give its limits."""
        left = {name: limit - self._spent[key][name] for name, limit in self._task.items()}
        for name in self._plan.keys() - {"minutes"}:
            left[name] = min(left[name], self._plan[name] - self._finished(name))
        self._before[key] = worktree, _usage(worktree)
        return left

    def end(self, key: str, result: Result | None) -> None:
        del self._before[key]
        if result:
            spent = self._spent[key]
            spent["minutes"] += result.seconds / 60
            spent["tokens"] += result.tokens
            spent["cost"] += result.cost or 0
            # Being sent back after a merge is one too.
            spent["continuations"] += result.continuations + 1

    def task_reached(self, key: str) -> str:
        """Which of the task's limits leaves nothing for another round, if any."""
        for name, limit in self._task.items():
            left = limit - self._spent[key][name]
            if left < 0 or (left == 0 and name != "continuations"):
                return f"The task's limit of {_UNITS[name].format(limit)} is reached."
        return ""

    def plan_reached(self) -> tuple[str, str]:
        """The name of a limit of the plan's that is reached and a sentence on it, or two blanks."""
        spent = {name: self._finished(name) for name in self._plan} | {"minutes": self.seconds / 60}
        if counted := self._plan.keys() - {"minutes"}:
            for worktree, before in self._before.values():
                now = _usage(worktree)
                spent |= {name: spent[name] + max(0, now[name] - before[name]) for name in counted}
        for name, limit in self._plan.items():
            if spent[name] >= limit:
                return name, f"The plan's limit of {_UNITS[name].format(limit)} is reached."
        return "", ""

    def _finished(self, name: str) -> float:
        return sum(spent[name] for spent in self._spent.values())


def _usage(worktree: str) -> dict[str, float]:
    """What the daemon has counted in that worktree so far."""
    total = {"tokens": 0.0, "cost": 0.0}
    with suppress(UserError), History.open() as history:
        for row in history.sessions(worktree):
            if session := history.session(worktree, row.id):
                total["tokens"] += session.total.tokens
                total["cost"] += session.total.cost
    return total
