"""Trying a task's work on top of the branch, in a worktree that no agent has touched."""

import re
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from stackd.errors import UserError
from stackd.events.outbound import Grade
from stackd.host.plan import brief, resolution
from stackd.host.plan.branch import Branch
from stackd.host.plan.git import Git, Repository, remove_folder
from stackd.host.plan.worktrees import Cancelled, SetupFailed, Worktrees, conflicts
from stackd.plans.plan import Task
from stackd.plans.state import Candidate, Check, Record
from stackd.policy.model import Policy
from stackd.redact import redact
from stackd.text import one_line, plural, tail
from stackd.workspace import proving
from stackd.workspace.checkpoints import Checkpoints
from stackd.workspace.shell import Ran

UNRESOLVED = "unresolved"
_VARIABLE = "STACKD_TASK"
_PATH_OUTSIDE = re.compile(r"(?<![\w.])(~|\.\.|\$\{?\w+\}?)?/(?!dev/null)")
_GRADES: dict[Grade, str] = {
    "proven": "a check failed before this task, and all pass on these files",
    "unbroken": "the checks pass on these files, but none was seen to fail before",
    "none": "it has no check, so this rests on the agent's word",
}


@dataclass
class Rejected(Exception):
    """The merged files may not land."""

    reason: str
    summary: str
    message: str = ""
    """For the agent. Without one, it cannot help."""
    evidence: list[str] = field(default_factory=list)


class Merger:
    """One thread at a time may use it."""

    def __init__(
        self,
        repository: Repository,
        worktrees: Worktrees,
        branch: Branch,
        policy: Policy,
        folder: Path,
        cancel: threading.Event,
    ) -> None:
        self._repository, self._worktrees, self._branch = repository, worktrees, branch
        self._policy, self.folder, self._cancel = policy.checks, folder, cancel
        self._git: Git | None = None

    def check_out(self, commit: str) -> Git:
        """Exactly that commit's files, so that nothing built from others can pass for them."""
        if self._git is None:
            self._repository.add_worktree(self.folder, "--detach", commit)
            self._git = self._repository.worktree(self.folder, "-c", "core.sparseCheckout=false")
        self._git("checkout", "-qf", "--detach", commit, env=self._repository.identity)
        self._git("clean", "-qffdx")
        return self._git

    def close(self) -> None:
        self._worktrees.remove(self.folder)

    def merge(self, task: Task, record: Record, tip: str, checks: list[Check]) -> Candidate:
        """The commit that may land. Raises Rejected. Notes in `record` what it finds."""
        self._refuse_unresolved(record)
        own = [check.command for check in checks if check.task in ("", task.id)]
        if own and self._policy.baseline and not record.measured:
            self._measure_start(own, record, tip)
        git = self.check_out(tip)
        protected = self._protected(git)
        start = self._save_start() if checks and not self._policy.allow_test_changes else ""
        try:
            tree = self._merge_files(git, record)
            self._refuse_protected([*protected, *self._protected(git)], tip, tree)
            trial = self._repository.commit(tree, tip, f"{task.title}\n")
            git("update-ref", "--no-deref", "HEAD", trial, env=self._repository.identity)
            ran = self._run_all(git, checks, task.id, start, merged=record.base != tip)
        finally:
            if start:
                remove_folder(Checkpoints(self.folder).folder(start))
        proof: Grade = "proven" if set(record.red) & set(own) else "unbroken" if own else "none"
        record.proof = proof
        if tree == self._repository.find(f"{tip}^{{tree}}"):
            record.remark(f"It changed no file. Its agent said: {one_line(record.result, 300)}")
        for each in ran.values():
            for test in (each.get("audit") or {}).get("changed_expectations", []):
                record.remark(redact(f"A test was changed along with the code: {test}"))
        lines = [f"Task: {task.id}", *_evidence(task, record, ran, checks), *record.remarks]
        message = self._branch.message(task, f"{proof} ({_GRADES[proof]})", lines)
        commit = self._repository.commit(tree, tip, message)
        return Candidate(commit=commit, parent=tip, passed=checks)

    def verify(self, tip: str, checks: list[Check], task_id: str) -> None:
        """Run checks on the branch as it is. Raises Rejected."""
        self._run_all(self.check_out(tip), checks, task_id, "", merged=False)

    def _refuse_unresolved(self, record: Record) -> None:
        if paths := resolution.with_markers(self._repository, record):
            summary = f"Conflict markers are left in {brief.listed(paths)}."
            raise Rejected(UNRESOLVED, summary, brief.markers(paths))
        lost = resolution.one_sided(self._repository, record)
        if new := [path for path in lost if path not in record.one_sided]:
            record.one_sided += new
            summary = f"Its merge drops one side's work in {brief.listed(new)}."
            message = brief.one_sided(new, record.before_merge, record.base)
            raise Rejected(UNRESOLVED, summary, message)
        for path in lost:
            record.remark(f"Its merge kept only one side's {one_line(path)}.")

    def _merge_files(self, git: Git, record: Record) -> str:
        command = ("cherry-pick", "--no-commit", record.work)
        if paths := conflicts(git, command, self._repository.identity):
            summary = f"Its work conflicts with the branch, in {brief.listed(paths)}."
            raise Rejected("conflict", summary, brief.conflict(paths))
        return git("write-tree")

    def _protected(self, git: Git) -> list[str]:
        patterns = [f"--exclude={pattern}" for pattern in self._policy.protect]
        return git.names("ls-files", "--cached", "--ignored", *patterns) if patterns else []

    def _refuse_protected(self, protected: list[str], tip: str, tree: str) -> None:
        changed = set(self._repository.changed(tip, tree)) if protected else set()
        if paths := sorted(changed.intersection(protected)):
            found = [f"The protected file {one_line(path)} is changed." for path in paths[:20]]
            raise Rejected("tests_weakened", found[0], brief.weakened(found), found[1:])

    def _save_start(self) -> str:
        """The branch's files are the start against which a passing check is audited."""
        saved = Checkpoints(self.folder).save(uuid.uuid4().hex, 0)
        if saved["round"] is None:
            raise UserError(f"Its checks cannot be tried for weakening. {saved['notice']}")
        return str(saved["task"])

    def _measure_start(self, commands: list[str], record: Record, tip: str) -> None:
        """For a task whose first run was killed, along with what it knew."""
        self.check_out(tip)
        with suppress(SetupFailed):
            self._worktrees.furnish(self.folder, record.id)
            record.red = [c for c in commands if self._run(c, record.id, "")["status"] != "passed"]
        record.measured = True

    def _run_all(
        self, git: Git, checks: list[Check], task_id: str, start: str, merged: bool
    ) -> dict[Check, Ran]:
        passed: dict[Check, Ran] = {}
        distinct = _distinct(git, checks, task_id)
        try:
            if checks:
                self._worktrees.furnish(self.folder, task_id)
        except SetupFailed as failed:
            problem, _, output = str(failed).partition("\n")
            message = brief.red(problem, output, merged)
            raise Rejected("setup_failed", problem, message, _last_lines(output)) from None
        for check in distinct:
            if passed:
                # A check that rewrites files must not help the next one to pass.
                git("checkout-index", "--all", "--force", "--index")
            passed[check] = ran = self._run(check.command, check.task or task_id, start)
            _judge(check, ran, task_id, merged)
        return passed

    def _run(self, command: str, task_id: str, start: str) -> Ran:
        ran = proving.run(
            self._worktrees.command(command),
            self.folder,
            self._policy.timeout_seconds,
            self._cancel,
            task=start,
            report=self._policy.report,
            env=self._worktrees.variables(self.folder, task_id),
        )
        if ran["status"] == "aborted":
            raise Cancelled
        return ran


def _distinct(git: Git, checks: list[Check], task_id: str) -> list[Check]:
    """Tasks that share a command share its run, unless it may ask which task it is for."""
    if len({check.command for check in checks}) == len(checks):
        return checks
    in_the_files = git.succeeds("grep", "--quiet", "--fixed-strings", _VARIABLE)
    runs: dict[tuple[str, str], Check] = {}
    for check in checks:
        # What a script outside the repository reads is not known.
        asks = in_the_files or _VARIABLE in check.command or _PATH_OUTSIDE.search(check.command)
        runs.setdefault((check.command, (check.task or task_id) if asks else ""), check)
    return list(runs.values())


def _judge(check: Check, ran: Ran, task_id: str, merged: bool) -> None:
    whose = f" of the task {check.task}" if check.task not in ("", task_id) else ""
    named = f"The check `{one_line(check.command, 300)}`{whose}"
    if ran["status"] != "passed":
        how = {"timeout": "times out", "not_found": f"cannot run: {ran['problem']}"}
        said = f"{named} {how.get(ran['status'], 'fails')}. {ran.get('objection', '')}"
        problem, output = redact(said).strip(), tail(redact(ran["output"]), 3000)
        message = brief.red(problem, output, merged)
        raise Rejected("check_failed", problem, message, _last_lines(output))
    audit = ran.get("audit") or {}
    if findings := list(map(redact, audit.get("weakened", []))):
        summary = f"{named} passes only because it was weakened."
        raise Rejected("tests_weakened", summary, brief.weakened(findings), findings)
    if audit.get("problem"):
        summary = f"{named} passes, but its own files have changed."
        raise Rejected("tests_unchecked", summary, evidence=[redact(audit["problem"])])


def _evidence(task: Task, record: Record, ran: dict[Check, Ran], checks: list[Check]) -> list[str]:
    lines = []
    for check, each in ran.items():
        if check.task in ("", task.id):
            before = "failed before, and " if check.command in record.red else ""
            tests = f" ({plural(counts['total'], 'test')})" if (counts := each.get("tests")) else ""
            lines.append(f"`{check.command}` {before}passes on the merged files{tests}.")
    if others := len({check.task for check in checks} - {"", task.id}):
        lines.append(f"The checks of {plural(others, 'earlier task')} pass too.")
    return lines


def _last_lines(output: str) -> list[str]:
    return [one_line(line, 200) for line in output.splitlines() if line.strip()][-3:]
