"""Carrying out one stage of one task. Each runs in a thread, on its own copy of the record."""

import threading
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from stackd.events.reasons import Reason
from stackd.host.headless import activity
from stackd.host.plan import worker
from stackd.host.plan.merging import UNRESOLVED, Merger, Rejected
from stackd.host.plan.worktrees import Worktrees
from stackd.plans.plan import Task
from stackd.plans.state import Check, Halt, Record
from stackd.plans.store import Store
from stackd.policy.model import Policy
from stackd.text import one_line, plural


@dataclass
class Stages:
    store: Store
    worktrees: Worktrees
    merger: Merger
    policy: Policy
    stop_agents: threading.Event

    def prepare(self, task: Task, record: Record, tip: str) -> None:
        self.worktrees.make(Path(record.worktree), tip, task.id, self.store.task_folder(task.key))
        record.base, record.stage = tip, "working"

    def work(self, task: Task, record: Record, order: activity.Task) -> worker.Report:
        folder, notes = Path(record.worktree), self.store.task_folder(task.key)
        self.worktrees.copy_plan(folder)
        # After a merge, the files at this round's start may hold conflict markers. They are no
        # measure of the tests, so the queue alone judges those, against the branch.
        order = replace(order, allow_test_changes=order.allow_test_changes or bool(record.tried_on))
        order = replace(order, continued=record.rounds > 1 and not record.answered)
        env = self.worktrees.variables(folder, task.id)
        report = worker.work(order, folder, env, notes, self.stop_agents)
        take_report(task, record, report)
        return report

    def merge(self, task: Task, record: Record, tip: str, checks: list[Check]) -> None:
        folder = Path(record.worktree)
        record.base = self.worktrees.base_of(folder, record.base, tip)
        record.work = self.worktrees.snapshot(folder, record.base, self.store.task_folder(task.key))
        try:
            record.candidate = self.merger.merge(task, record, tip, checks)
            record.stage = "passed"
        except Rejected as rejected:
            self._send_back(record, tip, rejected)

    def start_merge(self, record: Record) -> None:
        found = self.worktrees.start_merge(Path(record.worktree), record.work, record.tried_on)
        record.conflicts, record.before_merge = found, record.work
        record.stage = "working"

    def _send_back(self, record: Record, tip: str, rejected: Rejected) -> None:
        # Being overtaken by other tasks is no fault of its own.
        record.returns = record.returns + 1 if record.tried_on == tip else 1
        record.tried_on, record.sent_back = tip, rejected.summary
        halt = partial(Halt, reason=rejected.reason, evidence=rejected.evidence)
        weakened = rejected.reason == Reason.TESTS_WEAKENED
        if not rejected.message or (weakened and record.warned):
            record.halt = halt(status="needs_you", summary=rejected.summary)
            return
        record.warned |= weakened
        record.message = rejected.message
        merges = record.base != tip and rejected.reason != UNRESOLVED
        record.stage = "returning" if merges else "working"
        if record.returns > self.policy.limits.stalls:
            tries = plural(record.returns - 1, "time")
            summary = f"{rejected.summary} Its agent was sent back {tries} (limits.stalls)."
            record.halt = halt(status="stuck", summary=summary)
            record.stage, record.message = "working", rejected.summary


def take_report(task: Task, record: Record, report: worker.Report) -> None:
    """Note in the record how a round of its agent ended."""
    result = report.result
    record.tokens += result.tokens
    record.cost = None if result.cost is None else (record.cost or 0) + result.cost
    starts = {check.command: check.start for check in result.checks if check.start}
    if starts and record.rounds == 1:
        record.red = [command for command, run in starts.items() if run.status != "passed"]
        record.measured = True
    # A session that got no reply may not have the message, or may not be there to resume.
    record.session = result.session if result.tokens else None
    record.wording = task.wording
    record.answered &= not result.tokens
    for refusal in result.refused:
        record.remark(refusal)
    # Proven work stays done after a refusal, and only an earlier round saw the check fail.
    proven = result.reason == Reason.GUARDED and record.red and result.proof == "unbroken"
    if result.outcome != "done" and not proven:
        record.halt = Halt(
            status=result.outcome,
            reason=result.reason,
            summary=result.summary,
            evidence=result.evidence[:20],
            question=result.question,
        )
        if result.outcome in ("needs_you", "stuck"):
            record.message = ""
        return
    if result.question:
        record.remark(f"The agent asked: {one_line(result.question, 500)}")
    # What it says of a mended merge is not what it did for the task.
    record.result = record.result if record.tried_on else report.last_words
    record.stage, record.message = "queued", ""
