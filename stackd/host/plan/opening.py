"""All that is checked and set up before a plan's first task starts."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from stackd import client, host
from stackd.client import locks
from stackd.config import layers
from stackd.errors import UserError
from stackd.host.headless import launch, terms
from stackd.host.headless.activity import Task
from stackd.host.plan import imports, recovery, worker
from stackd.host.plan.branch import Branch, default_name
from stackd.host.plan.git import Repository
from stackd.host.plan.merging import Merger
from stackd.host.plan.stages import Stages
from stackd.host.plan.worktrees import Worktrees
from stackd.plans import schedule
from stackd.plans.plan import Plan
from stackd.plans.state import Header, Record
from stackd.plans.store import Store, claim, prune_logs
from stackd.text import one_line, plural
from stackd.workspace.walk import is_mirror

_GIT_SECONDS = 120


@dataclass(frozen=True)
class Options:
    """The command line of `stackd plan run`."""

    each: Task
    """What it says of every task. Its checks are the whole plan's."""
    jobs: int = 1
    branch: str | None = None
    limits: dict[str, float] = field(default_factory=dict)
    """For the whole plan."""
    flags: list[str] = field(default_factory=list)
    """The options that the next run does not keep by itself."""


class Opened:
    """A plan that this process has claimed. `cleanup` lets go of it."""

    def __init__(
        self, plan: Plan, options: Options, cleanup: ExitStack, note: Callable[[str], None]
    ) -> None:
        self.plan, self.options, self._cleanup, self._note = plan, options, cleanup, note
        self.stop_agents, self.stop_all = threading.Event(), threading.Event()
        self.repository = repository = Repository(Path.cwd())
        root = repository.folder
        cleanup.callback(os.close, claim(plan.file))
        last = Store.latest(plan.file, root)
        earlier = last and last.header()
        name = options.branch or (earlier.branch if earlier else default_name(plan.file))
        self.branch = Branch(repository, name, plan.file)
        self.store = Store.of(plan.file, root, name)
        self._end_leftovers(cleanup)
        self.header = self._header()
        self.records: dict[str, Record] = self.store.records()
        self.landed, remarks = recovery.find_landed(
            plan, repository, self.branch, self.header, self.records
        )
        self._holder = self.store.folder / "branch"
        self.branch.refuse_if_checked_out(self._holder)
        self._take_terms()
        settings = host.named(self.header.host).settings
        self.worktrees = Worktrees(
            repository, plan.file, self.policy, settings, self.store.folder, self.stop_all
        )
        folder = self.store.folder / "merge"
        merger = Merger(repository, self.worktrees, self.branch, self.policy, folder, self.stop_all)
        cleanup.callback(merger.close)
        self.stages = Stages(self.store, self.worktrees, merger, self.policy, self.stop_agents)
        self.counts_cost = True
        for remark in (*plan.remarks, *remarks, *self._uncommitted()):
            note(remark)

    def get_ready(self) -> None:
        """Raises UserError for what would spoil every task. Only then is the branch made."""
        plan, header, store = self.plan, self.header, self.store
        for file in store.set_damaged_aside():
            self._note(f"A stored record no longer parses. It is kept as {file}")
        for remark in recovery.settle_records(
            plan, store, self.records, self.landed, self.worktrees
        ):
            self._note(remark)
        left = [t for t in plan.tasks if t.mark == "open" and t.key not in self.landed]
        if left:
            self._try_host()
        if left or schedule.unverified(plan, header, self.records):
            self._try_worktree()
        prune_logs(time.time() - self.policy.store.keep_days * 86_400)
        store.save_header(header)
        self.branch.unlock()
        if (old := self.branch.tip()) != header.tip:
            self.branch.move(old, header.tip)
        # Git lets no one else check the branch out, or commit to it, while this holds it.
        self.repository.add_worktree(self._holder, self.branch.name)
        self._cleanup.enter_context(self.repository.removed_at_exit(self._holder))

    def _end_leftovers(self, cleanup: ExitStack) -> None:
        for notes in self.store.folder.glob("tasks/*"):
            worker.end_leftover(notes)
        if (lock := locks.acquire(self.store.folder / "git.lock", _GIT_SECONDS)) is None:
            raise UserError("A git command of this plan's last run has not ended. Try again.")
        cleanup.callback(os.close, lock)
        self.repository.holding = (lock,)

    def _header(self) -> Header:
        """A run keeps the last one's host, checks and protected files, unless it names others."""
        each, root = self.options.each, str(self.repository.folder)
        new = Header(
            file=str(self.plan.file), project=root, branch=self.branch.name, host=host.DEFAULT
        )
        header = self.store.header() or new
        header.host, header.flags = each.host or header.host, self.options.flags
        header.given = terms.usable(list(each.checks)) if each.checks else header.given
        return header

    def _take_terms(self) -> None:
        each, header = self.options.each, self.header
        found = terms.with_policy(each, self.repository.folder)
        header.protect = list(found.values.get("checks.protect", ())) or header.protect
        values = found.values | {"checks.protect": header.protect}
        self.policy = layers.laid_over(found.policy, values)
        variable = terms.usable(list(filter(str.strip, [os.environ.get("STACK_CHECK", "")])))
        header.checks = list(
            dict.fromkeys([*header.given, *variable, *self.policy.checks.commands])
        )
        # The plan notifies, so that a task that lands wakes no one.
        values = {k: v for k, v in values.items() if k != "checks.commands"} | {
            "notify.command": ""
        }
        self.order = replace(each, host=header.host, policy=None, protect=(), values=values)
        for remark in found.remarks:
            self._note(remark)

    def _uncommitted(self) -> list[str]:
        entries = self.repository.names("status", "--porcelain", "--no-renames")
        names = [
            e[3:] for e in entries if e[3:] != self.worktrees.plan_path and not is_mirror(e[3:])
        ]
        said = f"{plural(len(names), 'uncommitted change')} ({one_line(', '.join(names[:3]))})"
        return [f"Tasks start without your {said}, which stackd leaves alone."] if names else []

    def _try_host(self) -> None:
        chosen = host.named(self.header.host)
        with launch.one_start_at_a_time():
            driver = chosen.driver(self.repository.folder, dict(os.environ), self._note)
        driver.close()
        self.counts_cost = driver.cost is not None
        if not self.counts_cost and "cost" in (self.options.limits | self.options.each.limits):
            raise UserError(f"{chosen.title} reports no cost. Set a limit on tokens instead.")
        client.ensure()

    def _try_worktree(self) -> None:
        merger = self.stages.merger
        merger.check_out(self.header.tip)
        self.worktrees.furnish(merger.folder, "")
        own = (check for task in self.plan.tasks if task.mark == "open" for check in task.checks)
        if checks := list(dict.fromkeys([*self.header.checks, *own])):
            imports.refuse_ways_back(self.repository, merger.folder, checks)
            if imports.find_editable(self.repository, merger.folder, checks):
                self._note(
                    "Python imports this project from your checkout, as after an editable install."
                    " In each worktree, stackd leads it to that worktree's files instead."
                )
        if checks and Path.cwd().resolve() != self.repository.folder:
            self._note("Agents and checks start in the repository's root, not in this folder.")
        if (merger.folder / ".gitmodules").exists() and not self.policy.plan.setup:
            fix = 'plan.setup = "git submodule update --init"'
            self._note(f"Submodules are empty in a worktree. If tasks need them, set {fix}.")
