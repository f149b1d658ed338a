"""The evidence and caveats that go with an outcome: checks, changed files and dropped work."""

import json
import shlex

from stackd.events.inbound import Saved
from stackd.events.outbound import CheckReport, Findings
from stackd.session import checks, guard, rounds, tasks, weakening
from stackd.session.event_context import EventContext
from stackd.session.state import Session
from stackd.text import one_line, plural
from stackd.workspace.testfiles import is_test

_LISTED = 8
_TESTS_KEPT = 40
_FILES_KEPT = 200


def note_changes(ctx: EventContext, paths: list[str], saved: Saved | None) -> None:
    """Add a turn's changed files to the task's. A checkpoint knows them all, and replaces them."""
    task, whole = ctx.session.task, rounds.see_stop(ctx.session, saved)
    weakening.note_changes(task, paths)
    if whole is None and not paths:
        return
    known = _changed(ctx)
    files = [path[:1000] for path in (known + paths if whole is None else whole)]
    tests = [one_line(path, 200) for path in files if is_test(path[-300:])]
    tests = task.changed_tests + tests if whole is None else tests
    task.changed_tests = list(dict.fromkeys(tests))[:_TESTS_KEPT]
    if (files := list(dict.fromkeys(files))[:_FILES_KEPT]) != known:
        ctx.project.shelf[changes_key(ctx.session)] = json.dumps(files)


def bring_up_to_date(ctx: EventContext) -> None:
    """Add the changed files to a halted turn's outcome. The host reports them only after it."""
    session, ending = ctx.session, ctx.session.ending
    assert ending
    now = gather(ctx, [], None)
    names = ("changed_files", "changed_tests", "changes")
    session.move(session.phase, ending.model_copy(update={n: getattr(now, n) for n in names}))


def changes_key(session: Session) -> str:
    return f"{session.id}/changed/{session.task.tick}"


def gather(ctx: EventContext, evidence: list[str], question: str | None) -> Findings:
    session = ctx.session
    reports = [_report(session, command) for command in tasks.binding(session)]
    task, weak = session.task, weakening.find(session)
    best = rounds.better_than_the_last(task)
    return Findings(
        evidence=[*(checks.describe(r.end) for r in reports if r.end), *evidence],
        proof=tasks.grade(session),
        checks=reports,
        question=question,
        changed_files=sorted(_changed(ctx)),
        changed_tests=task.changed_tests,
        changes=task.saved.summary if task.saved else "",
        weakened=weak.findings,
        weakened_diff=weak.diff,
        changed_expectations=_changed_expectations(session),
        best_round=best.number if best else None,
        refused=guard.listed(session),
    )


def caveats(ctx: EventContext, summary: str) -> list[str]:
    session = ctx.session
    earlier = (f for f in ctx.tree.blocked(session.id) if f.history[-1].tick < session.goal.tick)
    untrusted = [c for c in ctx.rules.untrusted if c not in session.task.checks]
    named = {
        "Blocked earlier": [one_line(frame.title, 80) for frame in earlier],
        "Dropped": session.goal.dropped,
        "Unverified": session.goal.unverified,
        "Flaky, as it failed and then passed with nothing changed": _quoted(session.task.flaky),
        "Not run, as the project's policy is not trusted (`stackd trust`)": _quoted(untrusted),
        "Let go with the earlier task, unproven": _quoted(session.task.replaced),
        "Changed expectation, as it passed before and was edited": _changed_expectations(session),
        "Test files changed": session.task.changed_tests,
    }
    lines = [f"{label}: {_some(items)}" for label, items in named.items() if items]
    lines += guard.listed(session)
    return [
        *lines,
        *session.task.notices,
        *_no_test_results(session),
        *_next_steps(session, summary),
    ]


def _changed_expectations(session: Session) -> list[str]:
    audits = weakening.audits(session)
    return list(dict.fromkeys(test for audit in audits for test in audit.changed_expectations))


def _no_test_results(session: Session) -> list[str]:
    proofs = tasks.final_proofs(session)
    if "checkpoints" not in session.can or not proofs or any(proof.tests for proof in proofs):
        return []
    return ["There are no results for each test, so the exit status stands alone."]


def _next_steps(session: Session, summary: str) -> list[str]:
    task, weak = session.task, weakening.find(session)
    lines = [finding for finding in weak.findings[:_LISTED] if finding not in summary]
    if weak.bars_done and not (task.saved and task.saved.protected) and task.audits:
        flag = "--allow-test-changes"
        how = f"go on with {flag}" if session.run else f"type /stack {flag}"
        lines.append(f"If the changes to the tests are right, {how}")
    if best := rounds.better_than_the_last(task):
        which = f"Round {best.number}" if best.number else "The start"
        command = f"stackd restore best --session {shlex.quote(session.id)}"
        lines.append(f"{which} was better than the last ({best.note}). To go back: {command}")
    return lines


def _report(session: Session, command: str) -> CheckReport:
    start, last = session.task.start.get(command), session.checks.get(command)
    end = checks.on_these_files(session, command)
    # A pass that later commands may have undone is no result on the final files.
    if end and end.passed:
        end = checks.fresh(session, command)
    return CheckReport(
        command=command,
        start=start.shown() if start else None,
        end=end.proof.shown() if end else None,
        output=last.output if last else "",
        flaky=command in session.task.flaky,
        failing=session.task.failing.get(command, []),
    )


def _changed(ctx: EventContext) -> list[str]:
    paths: list[str] = json.loads(ctx.project.shelf.get(changes_key(ctx.session), "[]"))
    return paths


def _quoted(commands: list[str]) -> list[str]:
    return [f"`{one_line(command, 200)}`" for command in commands]


def _some(items: list[str]) -> str:
    more = f" and {plural(len(items) - _LISTED, 'other')}" if len(items) > _LISTED else ""
    return ", ".join(items[:_LISTED]) + more
