"""A small, bounded memory of a session's recent steps, and which of them brought nothing new.

A step is a repeat when an earlier one had the same action and result, or when it fails exactly as
an earlier one did, whatever was tried. Progress restarts the count, and polling is no repeat.
"""

from dataclasses import dataclass, field

from stackd.events.inbound import StepFinished
from stackd.policy.model import Policy
from stackd.scoring import steps
from stackd.text import one_line


def _last(items: list[int], count: int) -> list[int]:
    return items[max(0, len(items) - count) :]


@dataclass(slots=True)
class Trail:
    failures: int = 0
    """Commands that have failed in a row."""
    recent: list[bool] = field(default_factory=list)
    """For each step in the window, whether it counts as a repeat."""
    failed_again: list[int] = field(default_factory=list)
    """For each step in the window since the last new edit, the failure that it repeats, or 0."""
    unbroken: int = 0
    """Steps in a row that each had the action and the result of an earlier one."""
    example: str = ""
    """The latest repeated step."""
    actions: list[int] = field(default_factory=list)
    results: list[int] = field(default_factory=list)
    since_edit: int = 0
    since_pause: int = 0
    at: int = 0

    def observe(self, step: StepFinished, new_state: bool, policy: Policy) -> None:
        marks = policy.heuristics.stagnation
        action, result, failed = steps.action(step), steps.result(step), steps.failed(step)
        edit = step.tool in ("edit", "write")

        # The time that a failing command runs for does not count as a pause.
        paused = step.at - self.at - (step.duration_ms if failed else 0) if self.at else 0
        if paused >= marks.polling_seconds * 1000 or steps.sleeps(step):
            self.since_pause = 0
        known = result in self.results
        repeat = known and not new_state and self._seen(step, action, result, len(self.actions))
        polling = (
            repeat
            and not (edit or step.error)
            and not self._seen(step, action, result, self.since_pause)
        )

        if step.tool == "bash":
            self._count_failure(step, failed, polling, policy)
        new_answer = step.files is None and not (edit or known)
        if new_state or (new_answer and self._last_run_before_edit(action)):
            self.recent.clear()
            self.failed_again.clear()
        elif edit and action not in self.actions and not steps.reports_failure(step):
            self.failed_again.clear()
        if repeat and not polling:
            self._note_repeat(step, action, result)
        else:
            self.failed_again.append(0)
            self.unbroken = 0

        self.recent.append(repeat and not polling)
        self.actions.append(action)
        self.results.append(result)
        del self.recent[: -marks.window], self.actions[: -marks.memory]
        del self.failed_again[: -marks.window], self.results[: -marks.memory]
        self.since_edit = 0 if edit else self.since_edit + 1
        self.since_pause += 1
        self.at = step.at

    @property
    def same_failure(self) -> int:
        """How often the most repeated failure has come again."""
        return max((self.failed_again.count(each) for each in self.failed_again if each), default=0)

    def _note_repeat(self, step: StepFinished, action: int, result: int) -> None:
        self.example = one_line(step.input or step.name, 80)
        self.failed_again.append(result if steps.reports_failure(step) else 0)
        exact = (action, result) in zip(self.actions, self.results, strict=True)
        self.unbroken = self.unbroken + 1 if exact else 0

    def _seen(self, step: StepFinished, action: int, result: int, within: int) -> bool:
        results = _last(self.results, within)
        if result not in results:
            return False
        pairs = zip(_last(self.actions, within), results, strict=True)
        return (action, result) in pairs or steps.reports_failure(step)

    def _last_run_before_edit(self, action: int) -> bool:
        """If so, a new result shows that the edit had an effect, though no files were seen."""
        return action in self.actions and action not in _last(self.actions, self.since_edit)

    def _count_failure(
        self, step: StepFinished, failed: bool, polling: bool, policy: Policy
    ) -> None:
        if failed:
            self.failures += not polling
        elif self.failures:
            # Looking into a failure that persists does not clear it.
            persists = self.failures >= policy.heuristics.failure_boundary.failures
            if not (persists and steps.only_looks(step)):
                self.failures = 0
