"""Following a run to its outcome.

Decisions are read from the store, which holds each one before the host hears of it. So none is
missed when the daemon restarts, and none is printed after the work that it caused.
"""

import time
from dataclasses import dataclass, field

from stackd.events.outbound import Decision, Outcome
from stackd.host.headless.activity import Activity, Refused
from stackd.host.headless.process import OpenCode, now
from stackd.host.headless.transcript import Transcript
from stackd.policy.model import Policy
from stackd.store.history import History
from stackd.text import one_line

# How long an idle host may go without a decision, when stackd has given it no order.
_PATIENCE_SECONDS = 45
_PATIENCE_AFTER_ERROR_SECONDS = 5
_TICK_SECONDS = 0.1


@dataclass
class Result:
    outcome: Outcome
    reason: str
    summary: str
    evidence: list[str] = field(default_factory=list)
    session: str | None = None


class Follower:
    def __init__(self, host: OpenCode, project: str, policy: Policy, out: Transcript) -> None:
        self._host, self._project, self._out = host, project, out
        self._longest_order = max(
            policy.checks.timeout_seconds,
            policy.waiting.background_seconds,
            policy.waiting.max_seconds,
        )
        self._started = now()
        self._read = 0
        self._ending: Decision | None = None
        self._orders: set[str] = set()
        self._last_sign = self._last_look = time.monotonic()
        self.refusals: list[str] = []

    def follow(self) -> Result:
        while True:
            gone, busy = self._host.gone, self._host.busy
            self._catch_up()
            if self._ending and self._ending.outcome and (gone or not busy):
                end = self._ending
                evidence = [line for line in end.evidence if line != end.summary]
                return Result(self._ending.outcome, end.reason, end.summary, evidence)
            if time.monotonic() - self._last_look > 1:
                self._look_at_orders()
            if busy:
                self._last_sign = time.monotonic()
            if gone or time.monotonic() - self._last_sign > self._patience():
                return self._undecided(gone)
            time.sleep(_TICK_SECONDS)

    def _catch_up(self) -> None:
        decisions = self._new_decisions()
        if decisions:
            # Let the words that were decided on arrive, so that they are printed first.
            time.sleep(_TICK_SECONDS)
        items: list[Activity | Decision] = []
        while not self._host.activity.empty():
            items.append(self._host.activity.get())
        for item in sorted(items + decisions + self._new_decisions(), key=lambda item: item.at):
            self._last_sign = time.monotonic()
            if isinstance(item, Refused):
                self.refusals.append(item.text)
            if isinstance(item, Decision) and (item.outcome or item.action in ("continue", "wait")):
                self._ending = item
            if not (isinstance(item, Decision) and item.outcome):
                self._out.show(item)

    def _new_decisions(self) -> list[Decision]:
        if self._host.session is None:
            return []
        with History.open() as history:
            new = history.decisions(self._project, self._host.session)[self._read :]
        self._read += len(new)
        return [decision for decision in new if decision.at >= self._started]

    def _look_at_orders(self) -> None:
        with History.open() as history:
            session = history.project(self._project).sessions.get(self._host.session or "")
        held = session.held if session else {}
        if set(held) != self._orders:
            self._last_sign = time.monotonic()
        for ref, waiting in held.items():
            if ref not in self._orders and waiting.order.do == "check":
                self._out.line("stackd", "magenta", f"checking: {one_line(waiting.order.command)}")
        self._orders, self._last_look = set(held), time.monotonic()

    def _patience(self) -> float:
        if self._orders:
            return self._longest_order + _PATIENCE_SECONDS
        return _PATIENCE_AFTER_ERROR_SECONDS if self._host.error else _PATIENCE_SECONDS

    def _undecided(self, gone: bool) -> Result:
        if self._host.error:
            return Result("error", "host_error", f"OpenCode failed: {self._host.error}")
        summary = f"OpenCode {'exited' if gone else 'stopped'}, and stackd made no decision."
        printed = [line.rstrip() for line in self._host.log if line.strip()]
        advice = "The work is not shown to be done. `stackd doctor` looks for the cause."
        return Result("error", "no_decision", summary, [*printed, advice])
