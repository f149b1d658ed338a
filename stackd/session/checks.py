"""What is known of a session's checks, and which one is due."""

import re

from stackd.events.inbound import CheckFinished
from stackd.events.outbound import RunCheck
from stackd.session.scene import Scene, digest
from stackd.session.state import CheckResult, Session
from stackd.text import one_line, printable, tail

_OUTPUT_KEPT = 1500
_RESULTS_KEPT = 12
# What differs between two runs that fail in the same way.
_NOISE = re.compile(
    r"""
    \b\d{4}-\d\d-\d\d | \d{1,2}:\d\d:\d\d(?:[.,]\d{1,9})?
    | \b\d{1,9}(?:[.,]\d{1,9})?\ ?(?:[nµum]?s|secs?|seconds?|m|mins?|minutes?)\b
    | \b\d{1,9}\.\d{3,12}\b | \b0x[0-9a-f]{4,16} | \b(?=[a-f-]{0,35}\d)[0-9a-f-]{10,64}\b
    | (?:/tmp|/var/folders)/\S{1,200}
    | (?:localhost|\b\d{1,3}(?:\.\d{1,3}){3}):\d{2,5}
    | \b(?:pid|seed|node|thread|duration_ms|elapsed|took)[\ :=]{1,3}[\d.]{1,20}
    """,
    re.IGNORECASE | re.VERBOSE,
)


def result(session: Session, command: str) -> CheckResult | None:
    """How the check went on the files as they are now, if it has run on them."""
    found = session.checks.get(command)
    return found if found and found.files == session.files else None


def passes(session: Session, command: str) -> bool:
    found = result(session, command)
    return found is not None and found.status == "passed"


def binding(session: Session) -> list[str]:
    goal = session.goal
    return goal.checks if goal.binding else []


def first_unproven(session: Session, commands: list[str]) -> str | None:
    return next((command for command in commands if not passes(session, command)), None)


def order(scene: Scene, ref: str, command: str) -> RunCheck:
    return RunCheck(ref=ref, command=command, timeout_s=scene.policy.checks.timeout_seconds)


def record(session: Session, command: str, files: str, event: CheckFinished) -> None:
    if event.status == "aborted":
        return
    output = printable(tail(event.output, 4 * _OUTPUT_KEPT))
    session.checks.pop(command, None)
    session.checks[command] = CheckResult(
        status=event.status,
        files=files,
        exit=event.exit,
        output="" if event.status == "passed" else tail(output, _OUTPUT_KEPT),
        signature=digest(f"{command} {event.exit} {_NOISE.sub('#', output)}"),
    )
    # A pinned result is never pushed out, or a long list of checks would run for ever.
    for old in [c for c in session.checks if c not in session.goal.checks][:-_RESULTS_KEPT]:
        del session.checks[old]


def forget_failures(session: Session) -> None:
    """Something besides the files may have changed, such as an installed package."""
    if session.checks:
        session.checks = {c: r for c, r in session.checks.items() if r.status == "passed"}


def describe(command: str, found: CheckResult) -> str:
    how = {
        "passed": "passes",
        "failed": "fails" + ("" if found.exit is None else f" (exit {found.exit})"),
        "timeout": "could not run: it timed out",
        "not_found": "could not run: the command was not found",
    }[found.status]
    return f"The check `{one_line(command, 200)}` {how}."


def report(command: str, found: CheckResult) -> str:
    """For the agent. The fence is longer than any in the output, which so stays quoted."""
    if not found.output:
        return describe(command, found)
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", found.output)))
    return f"{describe(command, found)} Its output ends:\n{fence}\n{found.output}\n{fence}"
