"""Bringing what is stored in line with the branch and the disk, however the last run ended."""

from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from stackd.errors import UserError
from stackd.events.outbound import Grade
from stackd.host.plan import stages, worker
from stackd.host.plan.branch import Branch, Landed
from stackd.host.plan.git import GitError, Repository
from stackd.host.plan.worktrees import Worktrees
from stackd.plans import schedule
from stackd.plans.plan import Plan, fold
from stackd.plans.state import Header, Record
from stackd.plans.store import Store
from stackd.text import plural


def find_landed(
    plan: Plan, repository: Repository, branch: Branch, header: Header, records: dict[str, Record]
) -> tuple[dict[str, Landed], list[str]]:
    """Set the header's commits from git, and give the landed tasks and remarks. Writes nothing."""
    if not (head := repository.find("HEAD^{commit}")):
        raise UserError("The repository has no commit yet, and tasks start from one. Commit first.")
    found, remarks = branch.tip(), []
    # A branch that the user has merged, or on which nothing has landed, follows their checkout.
    tip = head if not found or repository.contains(head, found) else found
    if not repository.contains(tip, head):
        remarks.append(f"Tasks do not see the commits of yours that {branch.name} lacks.")
    if not (header.base and repository.contains(tip, header.base)):
        related = repository.succeeds("merge-base", head, tip)
        header.base = repository("merge-base", head, tip) if related else tip
    if header.tip != tip:
        header.tip, header.passed = tip, []
    landed = branch.landed(f"{header.base}..{tip}", set(header.disowned))
    plan.recognise(dict.fromkeys(landed, "") | {key: each.name for key, each in records.items()})
    if tip == head:
        for key in _of_an_earlier_plan(plan, landed):
            header.disowned.append(landed.pop(key).commit)
    return landed, remarks


def _of_an_earlier_plan(plan: Plan, landed: dict[str, Landed]) -> list[str]:
    """Once the user has merged the branch, the same file may hold their next plan.

    An id under another title is then another task. So is every task, if most of the old are gone.
    """
    titles = {task.key: fold(task.title) for task in plan.tasks}
    gone = [key for key, each in landed.items() if titles.get(key) != fold(each.title)]
    return list(landed) if 2 * len(gone) >= len(landed) else gone


def settle_records(
    plan: Plan,
    store: Store,
    records: dict[str, Record],
    landed: dict[str, Landed],
    worktrees: Worktrees,
) -> Iterator[str]:
    """Yields remarks."""
    tasks = {task.key: task for task in plan.tasks}
    gone = [k for k, record in records.items() if record.stage == "merged" and k not in landed]
    for key in gone:
        del records[key]
        store.forget(key)
    if again := [key for key in gone if key in tasks and tasks[key].mark == "open"]:
        yield f"Not on the branch as it now is, and so run again: {plural(len(again), 'task')}."
    for key in landed.keys() & tasks.keys() - records.keys():
        records[key] = Record(id=tasks[key].id, title=tasks[key].title, name=tasks[key].name)
    for key, record in list(records.items()):
        before, task = record.model_copy(deep=True), tasks.get(key)
        if key in landed:
            _note_landed(record, landed[key], worktrees)
        elif not _is_there(record, worktrees):
            del records[key]
            store.forget(key)
            yield f"The worktree of {record.id} is gone, so that task starts again."
            continue
        elif task and task.mark == "open":
            if report := worker.take_report(store.task_folder(key)):
                stages.take_report(task, record, report)
            if record.spans and record.spans[-1].end is None and record.stage == "working":
                # The host may have been killed while it wrote the session.
                record.session = None
            record.id, record.title, record.name = task.id, task.title, task.name
            # The run takes an answer, and with it lifts the halt.
            if not (record.halt and store.answer(key)):
                store.drop_answer(key)
                schedule.resume(task, record)
        elif record.stage != "preparing":
            yield f"{record.id} is no longer to be run. Its work stays in {record.worktree}"
        for span in record.spans:
            span.end = span.end or span.start
        if record != before:
            store.save(key, record)


def _note_landed(record: Record, landed: Landed, worktrees: Worktrees) -> None:
    record.stage, record.commit, record.candidate, record.halt = "merged", landed.commit, None, None
    record.proof = next((each for each in get_args(Grade) if each == landed.proof), record.proof)
    if record.worktree:
        worktrees.remove(Path(record.worktree))
        record.worktree = ""


def _is_there(record: Record, worktrees: Worktrees) -> bool:
    try:
        if record.stage != "preparing":
            worktrees.unlock(Path(record.worktree))
    except GitError:
        return False
    return True
