"""Finds out whether a passing check was made to pass by weakening it.

The check runs again in a scratch copy, with the final code and its own files as at the start.
"""

import threading
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from stackd.workspace import results
from stackd.workspace.audit import ownfiles, scratch, verdicts
from stackd.workspace.audit.edits import Edits
from stackd.workspace.audit.files import Files
from stackd.workspace.audit.ownfiles import Own
from stackd.workspace.audit.reach import Reach
from stackd.workspace.audit.scratch import Cancelled
from stackd.workspace.audit.verdicts import MOST_FINDINGS
from stackd.workspace.checkpoints import CheckpointError, Checkpoints
from stackd.workspace.results import Results
from stackd.workspace.shell import Ran

__all__ = ["Auditor", "Cancelled", "Check"]

_PYTEST_SELECTED_NONE = (4, 5)
_LONGEST_FINDING = 500
_MOST_IN_DIFF = 50


class Check(NamedTuple):
    command: str
    root: str
    seconds: float
    cancel: threading.Event
    report: str
    env: Mapping[str, str]
    """Variables to add."""


class _NoRerun(Exception):
    """The check could not be run again in a scratch copy. The message says why."""


class Auditor:
    def __init__(self, check: Check, store: Checkpoints, task: str) -> None:
        self._check, self._store, self._task = check, store, task

    def audit(
        self, now: Results | None, start: Results | None, start_is_known: bool
    ) -> dict[str, Any] | None:
        """Gives an `Audit`, or None if the check's files are unchanged and no test was silenced."""
        check, store, task = self._check, self._store, self._task
        verdict, problem, diff = verdicts.Verdict(), "", ""
        try:
            changes = store.changes(task)
            self._files = Files(check.root, changes, lambda path: store.at_start(task, path))
            self._reach = Reach(check.command, self._files)
            own = ownfiles.find(self._files, self._reach, start or {}, now or {})
            if own:
                verdict = self._judge(own, now, start, start_is_known)
            elif findings := verdicts.silenced(start, now):
                verdict.weakened = findings
            else:
                return None
            if verdict.weakened:
                diff = store.patch(task, _files_to_show(own or changes, verdict.weakened))
        except (_NoRerun, CheckpointError) as error:
            problem = str(error)
        except (OSError, ValueError, RecursionError) as error:
            problem = f"A scratch copy could not be made: {error}."
        return {
            "weakened": _cut(verdict.weakened),
            "changed_expectations": _cut(verdict.changed),
            "diff": diff,
            "problem": _cut([problem])[0],
        }

    def _judge(
        self, own: dict[str, Own], now: Results | None, start: Results | None, known: bool
    ) -> verdicts.Verdict:
        ran, old = self._rerun(own, start)
        if ran["status"] == "passed":
            return verdicts.Verdict(verdicts.silenced(start, old))
        setup = {path: each for path, each in own.items() if each.kind == "setup"}
        if not known and now and setup != own:
            start = self._rerun(dict.fromkeys(self._files.changes, Own("tests")), None)[1]
        old, now = old or {}, now or {}
        failing = [test for test in old if old[test] == "failed"]
        edits = Edits(self._files, own, failing)
        verdict = verdicts.judge(start or {}, old, now, edits)
        if not verdict.weakened and not verdict.changed:
            # Without the new tests a check may fail honestly: on coverage, or by selecting none.
            none_selected = ran["exit"] in _PYTEST_SELECTED_NONE and "pytest" in self._reach.tools
            all_new = not any(map(self._files.existed, own))
            if failing or not (old or none_selected or all_new) or not edits.only_adds(now):
                verdict.weakened, verdict.in_doubt = [_fails_with(own, ran)], True
        if verdict.in_doubt and self._rerun({}, start)[0]["status"] != "passed":
            raise _NoRerun(
                "The check fails in a scratch copy even with no file put back, so it could not be"
                f" tried with {_listed(own)} as at the start."
            )
        if setup and not verdict.weakened:
            # Try the old setup alone: a changed expectation could hide tests that it now skips.
            ran = self._rerun(setup, start)[0]
            if ran["status"] != "passed":
                verdict.weakened = [_fails_with(setup, ran)]
        return verdict

    def _rerun(self, back: Mapping[str, Own], start: Results | None) -> tuple[Ran, Results | None]:
        """Run the check in a new copy, in which the files `back` are as at the start."""
        check = self._check
        with scratch.copy_of(check.root, check.cancel) as copy:
            whole = [path for path, own in back.items() if own.text is None]
            self._store.put_back(self._task, whole, copy.root)
            for path, own in back.items():
                if own.text is not None:
                    copy.write(path, own.text)
            for path in self._reach.parts | self._reach.programs | set(self._reach.targets):
                copy.redirect(path)
            ran, found = results.run(
                copy.command(check.command),
                copy.root,
                check.seconds,
                check.cancel,
                report=copy.moved(check.report),
                env=copy.variables(check.env),
            )
        if ran["status"] == "aborted":
            raise Cancelled
        if ran["status"] == "timeout":
            raise _NoRerun(f"In a scratch copy, the check did not end within {check.seconds:g} s.")
        if found:
            found = {test.replace(str(copy.root), check.root): how for test, how in found.items()}
        return results.compare(ran, found, start), found


def _fails_with(paths: Collection[str], ran: Ran) -> str:
    failing = (ran.get("tests") or {}).get("failing")
    where = f", in {_listed(failing)}" if failing else ""
    return f"With {_listed(paths)} as at the start, the check fails{where}."


def _listed(names: Collection[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(list(names)[:3]) + more


def _files_to_show(paths: Iterable[str], findings: list[str]) -> list[str]:
    """The files for the diff: those that a finding names, if any has changed."""
    text = " ".join(findings[:MOST_FINDINGS])
    return ([path for path in paths if path in text] or list(paths))[:_MOST_IN_DIFF]


def _cut(lines: list[str]) -> list[str]:
    shown = (" ".join(line[:_LONGEST_FINDING].splitlines()) for line in lines[:MOST_FINDINGS])
    return [line.encode(errors="backslashreplace").decode() for line in shown]
