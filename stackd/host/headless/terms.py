"""The terms of a run: its session, checks and policy, from the command line and what is stored."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stackd import host
from stackd.config import layers, mistakes, policy_file
from stackd.config.keys import value_of
from stackd.errors import UserError
from stackd.events.inbound import WHOLE_PROJECT
from stackd.events.outbound import CheckRun
from stackd.host.headless.activity import Task
from stackd.policy.model import Policy
from stackd.policy.values import check_command
from stackd.session import tasks
from stackd.store.history import History
from stackd.text import one_line

# The daemon or the host reads these once, for every session.
_NOT_FOR_ONE_RUN = ("fleet.", "store.", "models.", "tools.")


@dataclass
class Terms:
    policy: Policy
    values: dict[str, Any]
    """What this run changes in the policy, by dotted key."""
    session: str | None = None
    given: list[str] = field(default_factory=list)
    """The task's own checks."""
    checks: list[str] = field(default_factory=list)
    """Those and the policy's."""
    start: dict[str, CheckRun] | None = None
    """How the checks went when the session's task began. None for a new task."""
    key: str = ""
    """The task's name in the store of checkpoints, if its start is saved there."""
    audits: bool = True
    remarks: list[str] = field(default_factory=list)
    """What the person should know before the work begins."""


def settle(task: Task, project: Path) -> Terms:
    terms = with_policy(task, project)
    terms.session = _latest_session(project, task.host) if task.latest else task.session
    _choose_checks(terms, task, project)
    if terms.checks and Path.cwd() != project:
        terms.remarks.append(f"Checks run in the project's root, {project}, not in this folder.")
    return terms


def host_of(task: Task, project: Path) -> str:
    """Without --host, a session goes on in the host that it began in."""
    with suppress(UserError), History.open() as history:
        rows = history.sessions(str(project)) if task.latest else []
        latest = (row.id for row in rows if row.parent is None and row.id != WHOLE_PROJECT)
        name = task.session or next(latest, None)
        session = history.session(str(project), name) if name else None
        if session and (found := session.host.partition(" ")[0]) in host.NAMES:
            return found
    return host.DEFAULT


def with_policy(task: Task, project: Path) -> Terms:
    loaded = layers.load(project)
    remarks = list(loaded.warnings)
    values = policy_file.values(task.policy) if task.policy else dict(task.values)
    if task.policy and not values:
        remarks.append(f"{task.policy}: it sets nothing.")
    remarks += [
        f"The project's check `{one_line(command)}` will not run, for want of `stackd trust`."
        for command in loaded.untrusted
        if command not in (*task.checks, *values.get("checks.commands", ()))
    ]
    if values.pop("autonomy.level", "auto") != "auto":
        remarks.append(f"{task.policy}: autonomy.level is ignored, as a run is always at auto.")
    shared = {key: values.pop(key) for key in list(values) if key.startswith(_NOT_FOR_ONE_RUN)}
    if ignored := [key for key, value in shared.items() if value != value_of(loaded.policy, key)]:
        remarks.append(
            f"{task.policy}: stackd ignores its {', '.join(ignored)}, "
            "which cannot be set for one run."
        )
    values |= {f"limits.{name}": value for name, value in task.limits.items()}
    if task.protect:
        values["checks.protect"] = (*values.get("checks.protect", ()), *_from_root(task, project))
    if task.allow_test_changes:
        values["checks.allow_test_changes"] = True
    try:
        policy = layers.laid_over(loaded.policy, values)
    except ValidationError as error:
        clashes = [f"with the policy in force, {p}" for p in mistakes.wrong_values(error)]
        raise mistakes.refusal(task.policy or project, clashes) from None
    return Terms(policy, {key: value_of(policy, key) for key in values}, remarks=remarks)


def _from_root(task: Task, project: Path) -> list[str]:
    """Patterns count from the root. In a subfolder, one may have been meant from there."""
    here = Path.cwd().relative_to(project) if Path.cwd().is_relative_to(project) else Path()
    patterns = []
    for pattern in task.protect:
        whole = Path(os.path.normpath(project / here / pattern))
        anchored = "/" in pattern.rstrip("/") and (here.parts or pattern.startswith("/"))
        inside = anchored and whole.is_relative_to(project)
        patterns += [pattern, f"/{whole.relative_to(project)}"] if inside else [pattern]
    return patterns


def _latest_session(project: Path, name: str) -> str:
    """Of that host, which could not go on with another's."""
    others = tuple(other for other in host.NAMES if other != name)
    with History.open() as history:
        for row in history.sessions(str(project)):
            if row.parent is None and row.id != WHOLE_PROJECT:
                session = history.session(str(project), row.id)
                if not (session and session.host.startswith(others)):
                    return row.id
    raise UserError("stackd has seen no session in this project. Leave out --continue.")


def _choose_checks(terms: Terms, task: Task, project: Path) -> None:
    with History.open() as history:
        session = history.session(str(project), terms.session) if terms.session else None
    earlier = session.task if session and session.task.open else None
    # Only --check replaces the session's checks, even if they have passed. STACK_CHECK adds one.
    kept = session.task.given if session and not task.checks else []
    variable = filter(str.strip, [os.environ.get("STACK_CHECK", "")])
    terms.given = usable([*kept, *variable, *task.checks])
    pinned: list[str] = []
    terms.audits = not terms.policy.checks.allow_test_changes
    if earlier and set(terms.given) == set(earlier.given):
        terms.given, pinned = earlier.given, earlier.checks
        terms.start = {command: proof.shown() for command, proof in earlier.start.items()}
        terms.key = earlier.key if earlier.has_checkpoints else ""
        terms.audits &= not earlier.allow_test_changes
    elif earlier and session and tasks.inherits_start(session, terms.given):
        terms.key = earlier.key
    elif not terms.session:
        terms.key = _start_of_a_retry(terms.given, task, project)
    if kept and session and not earlier:
        values = {"checks.protect": tuple(session.task.protect)}
        terms.policy = layers.laid_over(terms.policy, values)
        terms.values["checks.protect"] = terms.policy.checks.protect
    terms.checks = list(dict.fromkeys([*terms.given, *pinned, *terms.policy.checks.commands]))
    if (terms.start is not None or (kept and not earlier)) and terms.checks:
        named = ", ".join(f"`{one_line(command)}`" for command in terms.checks)
        terms.remarks.append(f"The session's task goes on, with its checks: {named}")
    elif terms.session and not terms.given:
        terms.remarks.append("stackd knows of no open check of this session's. --check gives one.")


def _start_of_a_retry(checks: list[str], task: Task, project: Path) -> str:
    """When a command is repeated, keep the earlier run's start, from before any weakening."""
    with History.open() as history:
        latest = next((row for row in history.sessions(str(project)) if row.parent is None), None)
        session = history.session(str(project), latest.id) if latest else None
    same = session and session.goal.text[:500] == task.text.strip()[:500]
    return session.task.key if session and same and tasks.inherits_start(session, checks) else ""


def usable(commands: list[str]) -> list[str]:
    try:
        return list(dict.fromkeys(map(check_command, commands)))
    except ValueError as error:
        raise UserError(f"A check cannot be used: {error}.") from None
