"""The results of a session's checks: recording them, how far each still holds, and their words."""

import re

from stackd.events.inbound import CheckFinished, Ran
from stackd.events.outbound import CheckRun, Proof, RunCheck, Why
from stackd.session.scene import Scene, digest
from stackd.session.state import Held, Result, Session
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


def on_these_files(session: Session, command: str) -> Result | None:
    found = session.checks.get(command)
    return found if found and found.proof.files == session.files else None


def is_fresh(session: Session, proof: Proof) -> bool:
    """Whether nothing that could write has run since. Only such a proof gives a verdict.

    The fingerprint alone would miss ignored files, submodules and all that lies outside.
    """
    since = session.stale_tick
    if proof.command in session.task.checks:
        since = max(since, session.frame_check_tick)
    return proof.files == session.files and proof.tick >= since


def fresh(session: Session, command: str) -> Result | None:
    found = session.checks.get(command)
    return found if found and is_fresh(session, found.proof) else None


def remembered(session: Session, command: str) -> Result | None:
    """A result that spares a run in mid-task: a pass on these files, or a fresh failure."""
    found = on_these_files(session, command)
    return found if found and found.passed else fresh(session, command)


def passes(session: Session, command: str) -> bool:
    found = on_these_files(session, command)
    return found is not None and found.passed


def nothing_done_since(session: Session, proof: Proof) -> bool:
    """Whether the agent has at most read, or run the check itself, since this proof."""
    return proof.files == session.files and proof.tick >= session.wrote_tick


def order(scene: Scene, command: str, why: Why = "due") -> RunCheck:
    timeout = scene.policy.checks.timeout_seconds
    return RunCheck(ref=scene.event.id, command=command, timeout_s=timeout, why=why)


def proof_of(ran: Ran, **context: object) -> Proof:
    fields = ran.model_dump(include={"command", "status", "exit", "duration_ms"})
    return Proof.model_validate(fields | {"problem": one_line(ran.problem, 400)} | context)


def record(session: Session, held: Held, command: str, event: CheckFinished) -> Result:
    """Keep the result of a check that ran to its end."""
    task = session.task
    proof = proof_of(
        event, id=event.id, command=command, files=held.files, at=event.at, tick=held.tick
    )
    output = printable(tail(event.output, 4 * _OUTPUT_KEPT))
    last = session.checks.pop(command, None)
    earlier = last.proof if last else task.start.get(command)
    repeated = earlier is not None and nothing_done_since(session, earlier)
    result = session.checks[command] = Result(
        proof=proof,
        ref=event.ref,
        repeated=repeated and last is not None,
        output="" if proof.status == "passed" else tail(output, _OUTPUT_KEPT),
        signature=digest(f"{command} {event.exit} {_NOISE.sub('#', output)}"),
    )
    if repeated and earlier and earlier.status == "failed" and result.passed:
        task.flaky = list(dict.fromkeys([*task.flaky, command]))[-_RESULTS_KEPT:]
    # A result of the user's checks is never pushed out, or a long list would run for ever.
    for old in [c for c in session.checks if c not in task.checks][:-_RESULTS_KEPT]:
        del session.checks[old]
    return result


def describe(ran: CheckRun | Ran) -> str:
    cause = "it is not executable" if ran.exit == 126 else "the command was not found"
    how = {
        "passed": "passes",
        "failed": "fails" + ("" if ran.exit is None else f" (exit {ran.exit})"),
        "timeout": "could not run: it timed out",
        "not_found": f"could not run: {one_line(ran.problem, 400) or cause}",
        "aborted": "was interrupted",
    }[ran.status]
    # A full stop after a command to copy would be copied with it.
    return f"The check `{one_line(ran.command, 200)}` {how}" + ("" if "Run: " in how else ".")


def report(scene: Scene, found: Result) -> str:
    """For the agent. The fence is longer than any in the output, which so stays quoted."""
    text = describe(found.proof)
    if scene.top.folder:
        text += f" It runs in {one_line(scene.project.path, 300)}, not in your folder."
    if not found.output:
        return text
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", found.output)))
    return f"{text} Its output ends:\n{fence}\n{found.output}\n{fence}"
