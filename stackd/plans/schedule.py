"""Choosing what a plan does next. It reads the stored state, and touches nothing."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from stackd.plans.plan import Plan, Task
from stackd.plans.state import Check, Header, Record, Stage

Records = Mapping[str, Record]
"""By the task's key."""

_IN_THE_QUEUE = ("queued", "passed")


class Step(NamedTuple):
    task: Task
    stage: Stage
    """The stage to carry out."""


def choose(
    plan: Plan,
    header: Header,
    records: Records,
    busy: Collection[str],
    jobs: int,
    agents_may_start: bool = True,
) -> list[Step]:
    """The steps to start now, given the keys of the tasks that have one under way.

    A task keeps its place among the `jobs` until it lands or is parked. So with one job, each
    task starts from the work of the one before.
    """
    idle = [task for task in ready(plan, records) if task.key not in busy]
    started = [task for task in idle if task.key in records]
    new = [task for task in idle if task.key not in records]
    merging = any(records[key].stage in _IN_THE_QUEUE for key in busy)
    # What has passed goes first, as any other landing would make it stale.
    started.sort(key=lambda task: records[task.key].stage != "passed")

    steps: list[Step] = []
    for task in [*started, *new]:
        record = records.get(task.key)
        stage = record.stage if record else "preparing"
        if record and stage == "passed" and not may_land(plan, header, records, task):
            stage = "queued"
        if stage in ("preparing", "working") and not agents_may_start:
            continue
        if jobs <= len(busy):
            break
        jobs -= 1
        if stage not in _IN_THE_QUEUE or not merging:
            steps.append(Step(task, stage))
        merging |= stage in _IN_THE_QUEUE
    return steps


def ready(plan: Plan, records: Records) -> list[Task]:
    """The tasks that are left to do, are not parked, and follow nothing that is left to do."""
    behind = settled(plan, records)
    found = [
        task
        for task in plan.tasks
        if task.mark == "open"
        and task.id not in behind
        and behind.issuperset(task.after)
        and not ((record := records.get(task.key)) and record.halt)
    ]
    return sorted(found, key=lambda task: task.rank)


def settled(plan: Plan, records: Records) -> set[str]:
    """The ids of the tasks that hold no other back. A ticked task keeps its place in the order."""
    found: set[str] = set()
    for task in plan.order:
        skipped = task.mark in ("done", "cancelled") and found.issuperset(task.after)
        if skipped or has_landed(task, records):
            found.add(task.id)
    return found


def has_landed(task: Task, records: Records) -> bool:
    record = records.get(task.key)
    return record is not None and record.stage == "merged"


def required(plan: Plan, header: Header, records: Records, task: Task | None) -> list[Check]:
    """The checks that must pass on the branch once `task` is on it, with its own first."""
    landed = [each for each in plan.tasks if has_landed(each, records)]
    own = [Check(command, task.id) for command in task.checks] if task else []
    others = [Check(command, each.id) for each in landed for command in each.checks]
    return [*own, *map(Check, header.checks), *others]


def may_land(plan: Plan, header: Header, records: Records, task: Task) -> bool:
    candidate = records[task.key].candidate
    if candidate is None or candidate.parent != header.tip:
        return False
    return set(candidate.passed).issuperset(required(plan, header, records, task))


def unverified(plan: Plan, header: Header, records: Records) -> list[Check]:
    """The checks with no pass on the branch as it is, as after an edit of the plan."""
    passed = set(header.passed)
    return [check for check in required(plan, header, records, None) if check not in passed]


def note_landing(header: Header, record: Record) -> None:
    assert record.candidate
    header.tip = record.commit = record.candidate.commit
    header.passed = record.candidate.passed
    record.stage, record.candidate, record.message = "merged", None, ""


def resume(task: Task, record: Record) -> None:
    """At the start of a run: let a parked task go on, unless only the user can help it."""
    edited = record.wording != task.wording
    if record.stage in _IN_THE_QUEUE:
        # What passed, passed in another run's environment.
        record.stage, record.candidate = "working" if edited else "queued", None
    # The queue judges again at no cost, as the user may have mended the files or the policy.
    free = record.stage == "queued"
    if record.halt and (edited or free or record.halt.status not in ("needs_you", "stuck")):
        record.halt, record.returns = None, 0


def take_answer(record: Record, text: str) -> None:
    asked = (record.halt.question or record.halt.summary) if record.halt else ""
    record.answers.append((asked, text))
    record.answered = True
    record.message = f"{text}\n\n{record.message}".strip()
    record.halt, record.returns = None, 0
    if record.stage in _IN_THE_QUEUE:
        record.stage, record.candidate = "working", None
