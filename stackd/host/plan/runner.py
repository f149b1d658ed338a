"""One run of a plan: it carries out what the scheduler chooses, and stores each result."""

import itertools
import re
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from stackd.errors import UserError
from stackd.events.outbound import Outcome
from stackd.events.reasons import Reason
from stackd.host.headless.result import EXIT_STATUS, Result
from stackd.host.headless.signals import Interrupted, interruptible, on_signal
from stackd.host.plan import brief
from stackd.host.plan.budget import Budget
from stackd.host.plan.merging import Rejected
from stackd.host.plan.opening import Opened, Options
from stackd.host.plan.worker import Report
from stackd.host.plan.worktrees import Cancelled
from stackd.plans import overview, schedule
from stackd.plans.overview import Overview
from stackd.plans.plan import Plan, Task
from stackd.plans.state import Halt, Record, Span
from stackd.workspace import shell

_TICK_SECONDS = 0.25
_QUOTA = re.compile(
    r"quota|rate.?limit|usage limit|credit|billing|balance|too many requests|api key|unauthori"
    r"|\b(401|402|403|429)\b|with a delay of|trying the provider again",
    re.IGNORECASE,
)
_OF_THE_HOST = (Reason.PROVIDER_ERROR, Reason.HOST_ERROR, Reason.NO_DECISION)
# One failure may be that task's own, such as a request that is too long.
_FAILURES_IN_A_ROW = 2
# The plan's outcome is the first of these that any task has.
_OUTCOMES: tuple[Outcome, ...] = ("needs_you", "stuck", "limit", "error", "stopped")


class Progress(Protocol):
    def note(self, text: str) -> None: ...

    def update(self, now: Overview) -> None: ...


class _Ending(NamedTuple):
    outcome: Outcome
    summary: str
    evidence: tuple[str, ...] = ()


def run(plan: Plan, options: Options, progress: Progress) -> Overview:
    """Do all that can be done. Raises UserError, before any work, if the plan cannot be run."""
    with ExitStack() as cleanup:
        try:
            with interruptible():
                opened = Opened(plan, options, cleanup, progress.note)
                opened.get_ready()
        except Interrupted as interruption:
            raise SystemExit(128 + interruption.signal) from None
        return _Run(opened, progress).finish()


class _Run:
    def __init__(self, opened: Opened, progress: Progress) -> None:
        self._opened, self._progress, self._store = opened, progress, opened.store
        self._plan, self._header, self._records = opened.plan, opened.header, opened.records
        self._budget = Budget(opened.options.limits, opened.policy.limits, opened.counts_cost)
        self._busy: dict[str, tuple[Task, Record, Future[Report | None]]] = {}
        self._removals: dict[str, Future[None]] = {}
        self._pool = ThreadPoolExecutor(opened.options.jobs + 1)
        self._ending: _Ending | None = None
        """Why no further agent starts."""
        self._signal = self._failures = 0

    def finish(self) -> Overview:
        with on_signal(self._interrupt), self._pool:
            try:
                self._loop()
                self._verify()
            finally:
                self._stop(everything=True)
        for key, removal in self._removals.items():
            if removal.exception() is None:
                self._records[key].worktree = ""
                self._store.save(key, self._records[key])
        final = self._overview(running=False)
        ending = self._conclusion(final)
        final.outcome, final.summary, final.evidence = *ending[:2], list(ending.evidence)
        final.exit_status = 128 + self._signal if self._signal else EXIT_STATUS[ending.outcome]
        overview.save(self._store, final)
        if not self._signal:
            self._notify(ending.outcome, "plan", final.summary, self._plan.file.name)
        return final

    def _loop(self) -> None:
        changed = True
        while True:
            self._mind_the_limits()
            changed |= self._take_answers()
            if changed:
                while self._start_steps():
                    pass
                overview.save(self._store, now := self._overview(running=True))
                self._progress.update(now)
            if not self._busy:
                return
            done = wait([f for *_, f in self._busy.values()], _TICK_SECONDS, FIRST_COMPLETED).done
            for key in [key for key, (*_, future) in self._busy.items() if future in done]:
                self._take(*self._busy.pop(key))
            changed = bool(done)

    def _start_steps(self) -> bool:
        """True if one was done on the spot, so that more may be due."""
        if self._opened.stop_all.is_set():
            return False
        state = self._plan, self._header, self._records
        for task, stage in schedule.choose(
            *state, self._busy, self._opened.options.jobs, not self._ending
        ):
            record = self._records.setdefault(task.key, self._new_record(task))
            record.stage = stage
            if stage == "passed":
                self._land(task, record)
                return True
            if stage == "working" and (reached := self._budget.task_reached(task.key)):
                summary = f"{reached} {record.sent_back}".strip()
                record.halt = Halt(status="limit", reason=Reason.LIMIT, summary=summary)
                self._store.save(task.key, record)
                return True
            self._submit(task, record)
        return False

    def _new_record(self, task: Task) -> Record:
        # A folder whose record was lost may hold work.
        names = (task.key + (f"-{number}" if number else "") for number in itertools.count())
        folder = next(f for n in names if not (f := self._store.folder / "work" / n).exists())
        return Record(
            id=task.id, title=task.title, name=task.name, wording=task.wording, worktree=str(folder)
        )

    def _submit(self, task: Task, record: Record) -> None:
        if record.stage in ("working", "queued"):
            record.spans.append(
                Span(kind="work" if record.stage == "working" else "merge", start=time.time())
            )
        self._store.save(task.key, record)
        stages, tip, copy = self._opened.stages, self._header.tip, record.model_copy(deep=True)
        job: Callable[[], Report | None]
        if record.stage == "preparing":
            job = partial(stages.prepare, task, copy, tip)
        elif record.stage == "returning":
            job = partial(stages.start_merge, copy)
        elif record.stage == "queued":
            checks = schedule.required(self._plan, self._header, self._records, task)
            job = partial(stages.merge, task, copy, tip, checks)
        else:
            if copy.host != self._header.host:
                copy.host, copy.session = self._header.host, None
            place = self._opened.worktrees.plan_path or f"{self._plan.file} (outside your worktree)"
            order = replace(
                self._opened.order,
                text=brief.message(self._plan, self._records, task, copy, place),
                checks=(*task.checks, *self._header.checks),
                session=copy.session,
                limits=self._budget.begin(task.key, copy.worktree),
            )
            job = partial(stages.work, task, copy, order)
        self._busy[task.key] = task, copy, self._pool.submit(job)

    def _take(self, task: Task, record: Record, future: Future[Report | None]) -> None:
        report, worked = None, self._records[task.key].stage == "working"
        try:
            report = future.result()
        except Cancelled:
            pass
        except (UserError, OSError) as error:
            summary, *more = str(error).splitlines()
            record.halt = Halt(
                status="error", reason="plan_error", summary=summary, evidence=more[-5:]
            )
        if record.spans and record.spans[-1].end is None:
            record.spans[-1].end = time.time()
        if worked:
            self._budget.end(task.key, report.result if report else None)
        if report:
            self._mind_the_provider(report.result)
        halt, ending = record.halt, self._ending
        if halt and ending and halt.reason == Reason.INTERRUPTED and ending.outcome == "limit":
            record.halt = Halt(status="limit", reason=Reason.LIMIT, summary=ending.summary)
        self._records[task.key] = record
        self._store.save(task.key, record)
        if halt and halt.status == "needs_you":
            self._notify(
                "needs_you", halt.reason, halt.question or halt.summary, task.title, task.id
            )

    def _land(self, task: Task, record: Record) -> None:
        assert record.candidate
        try:
            self._opened.branch.move(self._header.tip, record.candidate.commit)
        except UserError as error:
            self._ending = _Ending("error", str(error))
            self._stop(everything=True)
            return
        schedule.note_landing(self._header, record)
        self._store.save(task.key, record)
        self._store.save_header(self._header)
        folder = Path(record.worktree)
        self._removals[task.key] = self._pool.submit(self._opened.worktrees.remove, folder)

    def _take_answers(self) -> bool:
        parked = [(key, r) for key, r in self._records.items() if r.halt]
        answers = [(k, r, text) for k, r in parked if (text := self._store.answer(k)) is not None]
        for key, record, text in answers:
            schedule.take_answer(record, text)
            self._store.save(key, record)
            self._store.drop_answer(key)
        return bool(answers)

    def _verify(self) -> None:
        """Run the checks that have no pass on the branch, before the plan is called done."""
        missing = schedule.unverified(self._plan, self._header, self._records)
        if not missing or self._left() or self._opened.stop_all.is_set():
            return
        self._progress.note(f"Running the checks on {self._header.branch} as it is.")
        last = next((task.id for task in reversed(self._plan.order)), "")
        future = self._pool.submit(
            self._opened.stages.merger.verify, self._header.tip, missing, last
        )
        while not wait([future], _TICK_SECONDS).done:
            self._mind_the_limits()
        with suppress(Cancelled):
            try:
                future.result()
            except Rejected as red:
                summary = f"No task is left, but {self._header.branch} is not shown to be done."
                self._ending = _Ending("stuck", f"{summary} {red.summary}", tuple(red.evidence))
                return
            self._header.passed += missing
            self._store.save_header(self._header)

    def _left(self) -> list[Task]:
        tasks = (task for task in self._plan.tasks if task.mark in ("open", "deferred"))
        return [task for task in tasks if not schedule.has_landed(task, self._records)]

    def _conclusion(self, final: Overview) -> _Ending:
        left = {task.id for task in self._left()}
        if not left and not schedule.unverified(self._plan, self._header, self._records):
            self._signal = 0
            return _Ending("done", f"The plan is done: {final.counts}.")
        if self._ending:
            return self._ending._replace(summary=f"{self._ending.summary} Tasks: {final.counts}.")
        statuses = {task.status for task in final.tasks if task.id in left}
        outcome: Outcome = next((each for each in _OUTCOMES if each in statuses), "stopped")
        return _Ending(outcome, f"The plan is not done: {final.counts}.")

    def _mind_the_limits(self) -> None:
        name, summary = self._budget.plan_reached()
        if name:
            self._ending = self._ending or _Ending("limit", summary)
            # Finished work can still land, as that costs only time.
            self._stop(everything=name == "minutes")

    def _mind_the_provider(self, result: Result) -> None:
        failed = result.reason in _OF_THE_HOST
        self._failures = self._failures + 1 if failed else 0
        refused = (failed or result.outcome == "limit") and _QUOTA.search(result.summary)
        if not self._ending and (refused or self._failures >= _FAILURES_IN_A_ROW):
            self._ending = _Ending(result.outcome, f"No further task was started. {result.summary}")
            self._progress.note(f"No further task starts. {result.summary}")

    def _interrupt(self, number: int) -> None:
        self._signal, self._ending = number, _Ending("stopped", "The run was interrupted.")
        self._stop(everything=True)

    def _stop(self, everything: bool) -> None:
        self._opened.stop_agents.set()
        if everything:
            self._opened.stop_all.set()

    def _overview(self, running: bool) -> Overview:
        queued = {key for key, r in self._records.items() if running and r.stage == "queued"}
        active = self._busy.keys() | queued
        now = overview.of(self._plan, self._store, self._header, self._records, active)
        now.running, now.seconds = running, round(self._budget.seconds, 1)
        return now

    def _notify(self, outcome: str, reason: str, summary: str, title: str, task: str = "") -> None:
        if command := self._opened.policy.notify.command:
            details = {"OUTCOME": outcome, "REASON": reason, "SUMMARY": summary, "TITLE": title}
            details |= {"TASK": task, "PLAN": self._header.file, "PROJECT": self._header.project}
            details |= {"QUESTION": summary if task else "", "PROOF": "", "SESSION": ""}
            env = {f"STACKD_{name}": str(value) for name, value in details.items()}
            with suppress(OSError):
                shell.notify(command, self._header.project, env)
