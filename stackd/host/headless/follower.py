"""Following a run to its outcome.

The session is read from the store, which holds each decision before the host hears of it. So none
is missed when the daemon restarts, and none is printed after the work that it caused.
"""

import time
from contextlib import suppress

from stackd.core import presence
from stackd.errors import UserError
from stackd.events.outbound import Decision
from stackd.events.reasons import Reason
from stackd.host.headless.activity import Activity, Question
from stackd.host.headless.checks import still_running
from stackd.host.headless.clock import Clock
from stackd.host.headless.result import Ended, Result
from stackd.host.headless.transcript import Transcript
from stackd.host.interface import Driver
from stackd.policy.model import Policy
from stackd.session.state import Session
from stackd.store.history import History

# How long an idle host may go without a decision, when stackd has given it no order.
_PATIENCE_SECONDS = 45
_PATIENCE_AFTER_ERROR_SECONDS = 5
_TICK_SECONDS = 0.1
# A check whose own files have changed may be run this often.
_AUDITED_RUNS = 6
# Far more than are made in one tick. They are only shown: the outcome is the session's.
_DECISIONS_READ = 20


class Record:
    """What the store holds of one run. Make it before the host gets the task."""

    def __init__(self, project: str, run: str, earlier: str | None) -> None:
        self._project, self._run = project, run
        self._seen: set[str] = set()
        self._begun = True
        self.session: Session | None = None
        """None while the store has no record of it, or only an earlier run's."""
        if earlier:
            with History.open() as history:
                self._begun = history.session(project, earlier) is None
                self._new_decisions(history, earlier)

    def read(self, name: str) -> list[Decision]:
        """Bring `session` up to date, and give the decisions that are new."""
        # A store that cannot be read just now gives no outcome, and so no false one.
        with suppress(UserError), History.open() as history:
            session = history.session(self._project, name)
            # A record that is lost takes the earlier run's ending with it.
            if session is None or (
                session.run and session.run.id == self._run and session.run.started
            ):
                self._begun = True
            self.session = session if self._begun else None
            return self._new_decisions(history, name)
        return []

    def _new_decisions(self, history: History, name: str) -> list[Decision]:
        latest = history.latest_decisions(self._project, name, _DECISIONS_READ)
        new = [decision for decision in latest if decision.id and decision.id not in self._seen]
        self._seen.update(decision.id for decision in new)
        return new


class Follower:
    def __init__(
        self, host: Driver, record: Record, policy: Policy, clock: Clock, out: Transcript
    ) -> None:
        self._host, self._record, self._clock, self._out = host, record, clock, out
        self._longest_order = max(
            policy.checks.timeout_seconds * _AUDITED_RUNS,
            policy.waiting.background_seconds,
            policy.waiting.max_seconds,
        )
        self._orders: dict[str, str] = {}
        """The orders that the host is carrying out, each with its command if it is a check."""
        self._wait = ""
        self._last_sign = time.monotonic()

    def follow(self) -> Result | Question:
        """The daemon's outcome, or a question that holds the agent. Raises Ended without either."""
        self._last_sign = time.monotonic()
        while True:
            gone, busy, late = self._host.gone, self._host.busy, self._clock.left <= 0
            self._catch_up()
            if not self._host.questions.empty():
                return self._host.questions.get()
            session = self._record.session
            ending = session and session.ending
            runs_on = session and session.phase == "halted" and not self._host.halts
            if ending and ending.reason is Reason.HOST_GONE and self._host.error:
                raise self._undecided(gone)
            if ending and (gone or late or runs_on or not busy):
                return Result.of(ending.reason, ending.summary, ending)
            if self._host.over_budget:
                summary = f"The cost limit of ${self._host.budget:g} is reached (limits.cost)."
                raise Ended(Reason.LIMIT, summary)
            if late:
                raise self._clock.reached(self._holdup())
            if busy:
                self._last_sign = time.monotonic()
            if gone or time.monotonic() - self._last_sign > self._patience():
                raise self._undecided(gone)
            time.sleep(_TICK_SECONDS)

    def _catch_up(self) -> None:
        decisions = self._record.read(self._host.session or "")
        if changed := bool(decisions) or self._stored_orders() != self._orders:
            self._last_sign = time.monotonic()
            # Let the words that were decided on arrive, so that they are printed first.
            time.sleep(_TICK_SECONDS)
        items: list[Activity | Decision] = []
        while not self._host.activity.empty():
            items.append(self._host.activity.get())
        decisions += self._record.read(self._host.session or "") if items or changed else []
        for item in sorted(items + decisions, key=lambda item: item.at):
            if isinstance(item, Decision):
                self._wait = item.summary if item.action == "wait" else ""
            if not (isinstance(item, Decision) and item.outcome):
                self._out.show(item)
        # Read last, so that a check is never announced after its result.
        orders = self._stored_orders()
        for ref, command in orders.items():
            if command and ref not in self._orders:
                self._out.checking(command)
        self._orders = orders

    def _stored_orders(self) -> dict[str, str]:
        held = self._record.session.held if self._record.session else {}
        return {ref: h.order.command if h.order.do == "check" else "" for ref, h in held.items()}

    def _holdup(self) -> str:
        """What the run was waiting for, if that is known."""
        if running := next(filter(None, self._orders.values()), ""):
            return still_running(running)
        return self._wait if self._orders else self._host.delay

    def _patience(self) -> float:
        if self._orders:
            return self._longest_order + _PATIENCE_SECONDS
        return _PATIENCE_AFTER_ERROR_SECONDS if self._host.error else _PATIENCE_SECONDS

    def _undecided(self, gone: bool) -> Ended:
        if self._host.error:
            return Ended(Reason.HOST_ERROR, f"{self._host.title} failed: {self._host.error}")
        if gone and self._record.session and (self._host.busy or self._orders):
            return Ended(Reason.HOST_GONE, presence.GONE, *self._host.log)
        summary = (
            f"{self._host.title} {'exited' if gone else 'stopped'}, and stackd made no decision."
        )
        advice = "The work is not shown to be done. `stackd doctor` looks for the cause."
        return Ended(Reason.NO_DECISION, summary, *self._host.log, advice)
