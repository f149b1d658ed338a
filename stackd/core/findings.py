"""What a person should know before they believe an outcome."""

import json

from stackd.events.outbound import CheckReport, Findings
from stackd.session import checks, tasks
from stackd.session.scene import Scene
from stackd.session.state import Session
from stackd.text import one_line, plural
from stackd.workspace.testfiles import is_test

_LISTED = 8
_TESTS_KEPT = 40
_FILES_KEPT = 200


def note_changes(scene: Scene, paths: list[str]) -> None:
    """Add to the files that the task has changed."""
    task = scene.session.task
    if not paths:
        return
    tests = (one_line(path, 200) for path in paths if is_test(path[-300:]))
    task.changed_tests = list(dict.fromkeys([*task.changed_tests, *tests]))[:_TESTS_KEPT]
    known = _changed(scene)
    merged = list(dict.fromkeys([*known, *(path[:1000] for path in paths)]))[:_FILES_KEPT]
    if merged != known:
        scene.project.shelf[changes_key(scene.session)] = json.dumps(merged)


def changes_key(session: Session) -> str:
    return f"{session.id}/changed/{session.task.tick}"


def gather(scene: Scene, evidence: list[str], question: str | None) -> Findings:
    session = scene.session
    reports = [_report(session, command) for command in tasks.binding(session)]
    return Findings(
        evidence=[*(checks.describe(r.end) for r in reports if r.end), *evidence],
        proof=tasks.grade(session),
        checks=reports,
        question=question,
        changed_files=sorted(_changed(scene)),
        changed_tests=session.task.changed_tests,
    )


def caveats(scene: Scene, question: str | None) -> list[str]:
    session = scene.session
    earlier = (f for f in scene.tree.blocked(session.id) if f.history[-1].tick < session.goal.tick)
    untrusted = [c for c in scene.rules.untrusted if c not in session.task.checks]
    named = {
        "The agent asks": [one_line(question[-300:].strip().rpartition("\n")[2], 300)]
        if question
        else [],
        "Blocked earlier": [one_line(frame.title, 80) for frame in earlier],
        "Dropped": session.goal.dropped,
        "Unverified": session.goal.unverified,
        "Flaky, as it failed and then passed with nothing changed": _quoted(session.task.flaky),
        "Not run, as the project's policy is not trusted (`stackd trust`)": _quoted(untrusted),
        "Test files changed": session.task.changed_tests,
    }
    return [f"{label}: {_some(items)}" for label, items in named.items() if items]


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
    )


def _changed(scene: Scene) -> list[str]:
    paths: list[str] = json.loads(scene.project.shelf.get(changes_key(scene.session), "[]"))
    return paths


def _quoted(commands: list[str]) -> list[str]:
    return [f"`{one_line(command, 200)}`" for command in commands]


def _some(items: list[str]) -> str:
    more = f" and {plural(len(items) - _LISTED, 'other')}" if len(items) > _LISTED else ""
    return ", ".join(items[:_LISTED]) + more
