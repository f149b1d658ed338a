"""How a run ended. This is what `--json` prints."""

from typing import Self

from stackd.events.outbound import Findings, Outcome
from stackd.events.reasons import Reason

# 2 is a mistake in the command line.
EXIT_STATUS: dict[Outcome, int] = {
    "done": 0,
    "error": 1,
    "needs_you": 3,
    "stuck": 4,
    "limit": 5,
    "stopped": 6,
}


class Result(Findings):
    outcome: Outcome
    reason: str
    summary: str
    exit_status: int
    session: str | None = None
    tokens: int = 0
    cost: float | None = 0
    """None where the host does not count it."""
    continuations: int = 0
    seconds: float = 0

    @classmethod
    def of(cls, reason: str, summary: str, found: Findings | None = None) -> Self:
        outcome = Reason(reason).outcome or "error"
        return cls(
            **(found or Findings()).model_dump(include=set(Findings.model_fields)),
            outcome=outcome,
            reason=str(reason),
            summary=summary,
            exit_status=EXIT_STATUS[outcome],
        )


class Ended(Exception):
    """The run has reached an outcome by itself, which is never done."""

    def __init__(self, reason: Reason, summary: str, *evidence: str) -> None:
        self.reason, self.summary, self.evidence = reason, summary, list(evidence)
