"""Whether a task's checks pass only because their own files, or protected ones, were changed."""

from typing import NamedTuple

from stackd.events.inbound import Audit
from stackd.session import checks
from stackd.session.state import Session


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
    unknown = next((audit.problem for audit in found if audit.problem), "") or _unsaved(session)
    return Weakening(list(dict.fromkeys(findings)), "\n".join(dict.fromkeys(diffs)), unknown)


def audits(session: Session) -> list[Audit]:
    if not session.task.audits:
        return []
    results = (checks.on_these_files(session, command) for command in session.task.checks)
    return [result.audit for result in results if result and result.audit]


def _unsaved(session: Session) -> str:
    task = session.task
    if not task.edited:
        return ""
    if task.protect and not (task.has_checkpoints and task.saved and task.saved.round is not None):
        return "Without a checkpoint, stackd cannot tell whether a protected file has changed."
    if task.first_save == "failed" and task.audits and task.checks and task.changed_tests:
        return "Test files have changed, and there is no checkpoint of them as they were."
    return ""
