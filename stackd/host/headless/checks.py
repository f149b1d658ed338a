"""A run's own checks: which they are, and running them without the host or the daemon."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor, wait

from stackd.clock import now_ms
from stackd.events.inbound import Ran
from stackd.events.outbound import CheckReport, CheckRun, Grade
from stackd.events.reasons import Reason
from stackd.host.headless.clock import Clock
from stackd.host.headless.result import Ended
from stackd.host.headless.terms import Terms
from stackd.host.headless.transcript import Transcript
from stackd.redact import redact, redact_event
from stackd.text import one_line, tail
from stackd.workspace import proving

_OUTPUT_LENGTH = 2000


class Checks:
    def __init__(self, terms: Terms, project: str, clock: Clock, out: Transcript) -> None:
        self.reports = {command: CheckReport(command=command) for command in terms.checks}
        """What the run has seen of each check by itself."""
        self._terms, self._project, self._clock, self._out = terms, project, clock, out

    def measure_start(self) -> list[Ran]:
        results = []
        for report in self.reports.values():
            results.append(self._run(report, start=True))
            report.start = _record(results[-1])
            self._out.at_the_start(report.start, report.output)
        return results

    def require_passes(self, passed: set[str]) -> None:
        """Run each check that is not known to pass on the files as they are. All must pass."""
        for report in self.reports.values():
            if report.command not in passed:
                ran = self._run(report)
                report.end = _record(ran)
                if not _passes_unweakened(ran):
                    summary = (
                        f"The work is not shown to be done: `{one_line(report.command)}` "
                        "did not pass when the run itself checked it."
                    )
                    raise Ended(Reason.UNPROVEN, summary, *map(redact, _audit_findings(ran)))

    def prove_the_work(self) -> bool:
        """Whether a check failed at the start, and all pass now."""
        if grade(list(self.reports.values())) != "proven":
            return False
        for report in self.reports.values():
            if not _passes_unweakened(ran := self._run(report)):
                # A pass is not kept as the final result, as the agent goes on after it.
                report.end = _record(ran)
                return False
        return True

    def merged(self, others: list[CheckReport]) -> list[CheckReport]:
        """The daemon's reports, completed and corrected by the run's own."""
        reports = {report.command: report for report in others}
        for command, own in self.reports.items():
            theirs = reports.get(command, own)
            reports[command] = CheckReport(
                command=command,
                start=theirs.start or own.start,
                end=own.end or theirs.end,
                output=(own.end and own.output) or theirs.output or own.output,
                flaky=theirs.flaky,
                failing=theirs.failing,
            )
        return list(reports.values())

    def _run(self, report: CheckReport, start: bool = False) -> Ran:
        """Run a check in a thread, so that the time limit or a signal can end it."""
        command, cancel = report.command, threading.Event()
        terms, policy = self._terms, self._terms.policy.checks
        self._out.checking(command)
        with ThreadPoolExecutor(1) as pool:
            try:
                running = pool.submit(
                    proving.run,
                    command,
                    self._project,
                    policy.timeout_seconds,
                    cancel,
                    task=terms.key,
                    start=start,
                    report=policy.report,
                    audit=terms.audits and bool(terms.key),
                )
                if not wait([running], max(0, self._clock.left)).done:
                    raise self._clock.reached(still_running(command))
            finally:
                cancel.set()
        ran = Ran.model_validate(running.result())
        if ran.status != "passed":
            report.output = tail(redact(ran.output), _OUTPUT_LENGTH)
        return ran


def grade(reports: list[CheckReport]) -> Grade:
    """What these checks show, given that all of them pass."""
    if any(report.start and report.start.status != "passed" for report in reports):
        return "proven"
    return "unbroken" if reports else "none"


def still_running(command: str) -> str:
    return f"The check `{one_line(command)}` was still running."


def _audit_findings(ran: Ran) -> list[str]:
    return list(filter(None, [*ran.audit.weakened, ran.audit.problem])) if ran.audit else []


def _passes_unweakened(ran: Ran) -> bool:
    return ran.status == "passed" and not _audit_findings(ran)


def _record(ran: Ran) -> CheckRun:
    kept = {"command", "exit", "duration_ms", "problem", "tests", "objection"}
    fields = redact_event(ran).model_dump(include=kept)
    status = "failed" if ran.status == "aborted" else ran.status
    return CheckRun(id=uuid.uuid4().hex, status=status, at=now_ms(), **fields)
