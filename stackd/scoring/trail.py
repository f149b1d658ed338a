"""A small, bounded memory of a session's recent steps."""

from pydantic import BaseModel

from stackd.events.inbound import StepFinished
from stackd.policy.model import Policy
from stackd.scoring import steps
from stackd.text import one_line


class Trail(BaseModel):
    failures: int = 0
    """Commands that have failed in a row."""
    circling: float = 0
    repeats: int = 0
    span: int = 0
    example: str = ""
    seen: list[int] = []
    at: int = 0

    def observe(self, step: StepFinished, new_state: bool, policy: Policy) -> None:
        marks = policy.heuristics.stagnation
        if step.tool == "bash":
            self.failures = self.failures + 1 if steps.failed(step) else 0
        if steps.sleeps(step) or (self.at and step.at - self.at >= marks.polling_seconds * 1000):
            self.seen = []
        self.at = step.at
        key = steps.action(step) ^ steps.result(step)
        repeat = key in self.seen and not new_state
        self.seen = [*self.seen[1 - marks.memory :], key]
        self.circling = min(max(0, self.circling + (1 if repeat else -1)), 2 * marks.repeats)
        self.span = self.span + 1 if self.circling else 0
        self.repeats = self.repeats + repeat if self.circling else 0
        if repeat:
            self.example = one_line(step.input or step.name, 80)
