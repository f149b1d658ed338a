"""Whether a task's checks pass only because their own files, or protected ones, were changed."""

import re
from typing import NamedTuple

from stackd.events.inbound import Audit
from stackd.session import checks
from stackd.session.state import Session, Task
from stackd.workspace.testfiles import is_test, supports_tests

# Configuration, scripts, and Rust, whose tests stand in the code's own files.
_MAY_AFFECT_A_CHECK = re.compile(
    r"(?:^|/)(?:\.[^/]*|[^/.]*)$|\.(?:ini|toml|cfg|json|ya?ml|sh|mk|rs)$|\.config\.|customize"
)


class Weakening(NamedTuple):
    findings: list[str]
    diff: str
    unknown: str
    """Why it cannot be told, though files that matter may have changed."""

    @property
    def bars_done(self) -> bool:
        return bool(self.findings or self.unknown)


def find(session: Session) -> Weakening:
    task, found = session.task, audits(session)
    findings = [finding for audit in found for finding in audit.weakened]
    diffs = [audit.diff for audit in found if audit.weakened]
    if task.protect and task.saved and task.saved.protected:
        findings += [f"{path} is protected, and has changed." for path in task.saved.protected]
        diffs.append(task.saved.diff)
    # On a full disk no audit can be made. That matters only if there was something to audit.
    needless = task.saved and task.saved.round is None and not task.may_have_changed_checks
    problem = "" if needless else next((audit.problem for audit in found if audit.problem), "")
    unknown = problem or _why_unknown_without_checkpoint(session)
    return Weakening(list(dict.fromkeys(findings)), "\n".join(dict.fromkeys(diffs)), unknown)


def audits(session: Session) -> list[Audit]:
    if not session.task.audits:
        return []
    results = (checks.on_these_files(session, command) for command in session.task.checks)
    return [result.audit for result in results if result and result.audit]


def note_changes(task: Task, paths: list[str]) -> None:
    """Guess from their names whether changed files are a check's own. Used without a checkpoint."""
    task.may_have_changed_checks |= any(
        is_test(path) or supports_tests(path) or _MAY_AFFECT_A_CHECK.search(path) or name in command
        for path in (path[-300:] for path in paths)
        for name in [path.rpartition("/")[2]]
        for command in task.checks
    )


def _why_unknown_without_checkpoint(session: Session) -> str:
    task = session.task
    if not task.edited:
        return ""
    if task.protect and not (task.has_checkpoints and task.saved and task.saved.round is not None):
        return "Without a checkpoint, stackd cannot tell whether a protected file has changed."
    if task.first_save == "failed" and task.audits and task.may_have_changed_checks:
        return "A check's own files may have changed, and there is no checkpoint of them."
    return ""
