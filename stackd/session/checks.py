"""A session's check results: recording them, telling which still count, and wording them."""

import re

from stackd.events.inbound import Audit, CheckFinished, Ran, Tests
from stackd.events.outbound import CheckRun, Proof, RunCheck, Why
from stackd.scoring.noise import without_noise
from stackd.session.event_context import EventContext, digest
from stackd.session.state import Held, Result, Session, Task
from stackd.text import clip, one_line, plural, printable, tail

_OUTPUT_KEPT = 1500
_RESULTS_KEPT = 12
_COUNTS_KEPT = 12
_NAMES_KEPT = 20
_DIFF_KEPT = 8000


def on_these_files(session: Session, command: str) -> Result | None:
    found = session.checks.get(command)
    return found if found and found.proof.files == session.files else None


def is_fresh(session: Session, proof: Proof) -> bool:
    """Whether nothing that could write has run since this proof. Only then can it show done.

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
    """A result that can be reused in mid-task: a pass on these files, or a fresh failure."""
    found = on_these_files(session, command)
    return found if found and found.passed else fresh(session, command)


def passes(session: Session, command: str) -> bool:
    found = on_these_files(session, command)
    return found is not None and found.passed


def nothing_done_since(session: Session, proof: Proof) -> bool:
    """Whether the agent has at most read, or run the check itself, since this proof."""
    return proof.files == session.files and proof.tick >= session.wrote_tick


def order(ctx: EventContext, command: str, why: Why = "due") -> RunCheck:
    policy, task = ctx.policy.checks, ctx.top.task
    run = RunCheck(ref=ctx.event.id, command=command, timeout_s=policy.timeout_seconds, why=why)
    if command in task.checks:
        run.task, run.report = task.key, policy.report
        run.audit = task.audits and task.has_checkpoints and why != "start"
    return run


def proof_of(ran: Ran, **context: object) -> Proof:
    fields = ran.model_dump(include={"command", "status", "exit", "duration_ms"})
    fields |= {"problem": one_line(ran.problem, 400), "objection": one_line(ran.objection, 400)}
    if ran.tests:
        names = {"failing": _bounded(ran.tests.failing), "broken": _bounded(ran.tests.broken)}
        fields["tests"] = ran.tests.model_copy(update=names)
    return Proof.model_validate(fields | context)


def record_start(task: Task, ran: Ran, **context: object) -> None:
    proof = task.start[ran.command] = proof_of(ran, **context)
    task.note(ran.notice)
    if proof.tests:
        task.failing[ran.command] = [proof.tests.failed]


def record(session: Session, held: Held, command: str, event: CheckFinished) -> Result:
    """Keep the result of a check that ran to its end."""
    task = session.task
    proof = proof_of(
        event, id=event.id, command=command, files=held.files, at=event.at, tick=held.tick
    )
    output = printable(tail(event.output, 4 * _OUTPUT_KEPT))
    names = f"{proof.tests.failed} {proof.tests.failing}" if proof.tests else ""
    last = session.checks.pop(command, None)
    earlier = last.proof if last else task.start.get(command)
    repeated = earlier is not None and nothing_done_since(session, earlier)
    result = session.checks[command] = Result(
        proof=proof,
        ref=event.ref,
        repeated=repeated and last is not None,
        output="" if proof.status == "passed" else tail(output, _OUTPUT_KEPT),
        signature=digest(f"{command} {event.exit} {names}{without_noise(output)}"),
        audit=_clipped_audit(event.audit) if event.audit else None,
    )
    if command in task.checks:
        task.note(event.notice)
        _note_failing_count(task, result, earlier)
        if event.wrote and result.passed:
            # It may have undone what made the checks before it pass.
            for before in task.checks[: task.checks.index(command)]:
                session.checks.pop(before, None)
    if repeated and earlier and earlier.status == "failed" and result.passed:
        task.flaky = list(dict.fromkeys([*task.flaky, command]))[-_RESULTS_KEPT:]
    # A result of the user's checks is never pushed out, or a long list would run for ever.
    for old in [c for c in session.checks if c not in task.checks][:-_RESULTS_KEPT]:
        del session.checks[old]
    return result


def _note_failing_count(task: Task, result: Result, earlier: Proof | None) -> None:
    proof = result.proof
    # Neither a weakened pass nor a failure outside the tests means that no test fails.
    sound = result.passed and not (result.audit and result.audit.weakened)
    if proof.tests is None or not (proof.tests.failed or sound):
        return
    counts = task.failing.setdefault(proof.command, [])
    new_files = earlier is None or earlier.files != proof.files
    if counts[-1:] != [proof.tests.failed] or (new_files and proof.tests.failed):
        counts.append(proof.tests.failed)
        del counts[1:-_COUNTS_KEPT]


def _clipped_audit(audit: Audit) -> Audit:
    return Audit(
        weakened=_bounded(audit.weakened, 400),
        changed_expectations=_bounded(audit.changed_expectations),
        diff=clip(audit.diff, _DIFF_KEPT),
        problem=one_line(audit.problem, 400),
    )


def _bounded(texts: list[str], length: int = 200) -> list[str]:
    return [one_line(text, length) for text in texts[:_NAMES_KEPT]]


def trend(counts: list[int]) -> str:
    """Such as "12 failing → 3 → 0". Empty if no test was seen to fail."""
    return " → ".join([f"{counts[0]} failing", *map(str, counts[1:])]) if any(counts) else ""


def failing_tests(tests: Tests | None) -> list[str]:
    """Lines that name the tests which fail, and those of them that passed at the start."""
    if not (tests and tests.failed):
        return []
    more = tests.failed - len(tests.failing)
    names = ", ".join(tests.failing) + (f" and {more} more" if more > 0 else "")
    lines = [f"Failing, {tests.failed} of {plural(tests.total, 'test')}: {names}"]
    return lines + ([f"Newly broken: {', '.join(tests.broken)}"] if tests.broken else [])


def fenced(text: str) -> str:
    """The text as a Markdown code block, whose fence is longer than any within the text."""
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}\n{text}\n{fence}"


def describe(ran: CheckRun | Ran) -> str:
    if ran.objection:
        return f"The check `{one_line(ran.command, 200)}` does not count as passed. {ran.objection}"
    cause = "it is not executable" if ran.exit == 126 else "the command was not found"
    how = {
        "passed": "passes",
        "failed": "fails" + ("" if ran.exit is None else f" (exit {ran.exit})"),
        "timeout": "could not run: it timed out (checks.timeout_seconds)",
        "not_found": f"could not run: {one_line(ran.problem, 400) or cause}",
        "aborted": "was interrupted",
    }[ran.status]
    # A full stop after a command to copy would be copied with it.
    return f"The check `{one_line(ran.command, 200)}` {how}" + ("" if "Run: " in how else ".")


def report(ctx: EventContext, found: Result) -> str:
    """A check's failure, for the agent."""
    text = describe(found.proof)
    if ctx.top.folder:
        text += f" It runs in {one_line(ctx.project.path, 300)}, not in your folder."
    names = failing_tests(found.proof.tests)
    text = "\n".join([text, *names])
    if not found.output:
        return text
    return text + ("\n" if names else " ") + f"Its output ends:\n{fenced(found.output)}"
