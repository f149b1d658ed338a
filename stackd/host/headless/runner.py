"""One run, from its checks at the start to its exit status."""

import tempfile
import time
import uuid
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from stackd import client, host, paths
from stackd.core import start
from stackd.errors import UserError
from stackd.events import inbound
from stackd.events.outbound import CheckReport, Findings, Reply
from stackd.events.reasons import Reason
from stackd.host.headless import launch, terms
from stackd.host.headless.activity import Question, Task
from stackd.host.headless.checks import Checks, grade
from stackd.host.headless.clock import Clock
from stackd.host.headless.follower import Follower, Record
from stackd.host.headless.result import Ended, Result
from stackd.host.headless.signals import Interrupted, interruptible
from stackd.host.headless.transcript import Transcript
from stackd.session.checks import describe
from stackd.text import shell_word
from stackd.workspace import handover, shell
from stackd.workspace.checkpoints import Checkpoints
from stackd.workspace.fingerprint import Fingerprint
from stackd.workspace.testfiles import is_test

_NOTIFY_SECONDS = 1
_DAEMON_SECONDS = 3
_UNANSWERED = "Nobody was there to answer."


def run(task: Task, out: Transcript) -> Result:
    """See the task through. The result has been printed, and nothing is left running."""
    began, this, failure = time.monotonic(), None, ""

    def end(ended: Ended) -> Result:
        return this.end(ended) if this else Result.of(ended.reason, ended.summary)

    with ExitStack() as cleanup:
        try:
            with interruptible():
                this = Run(task, out, cleanup)
                result = this.see_through()
        except Ended as ended:
            result = end(ended)
        except Interrupted as interruption:
            result = end(Ended(Reason.INTERRUPTED, f"Interrupted by {interruption.signal.name}."))
            result.exit_status = 128 + interruption.signal
        except (UserError, OSError) as error:
            failure = str(error)
            result = end(Ended(Reason.HOST_ERROR if this else Reason.NO_DECISION, failure))
        if this:
            this.complete(result)
    result.cost = result.cost or (this.hosts_cost if this else 0)
    result.seconds = round(time.monotonic() - began, 1)
    if failure:
        out.error(failure)
    else:
        out.ending(result, this.hint() if this and result.outcome != "done" else "")
    return result


class Run:
    def __init__(self, task: Task, out: Transcript, cleanup: ExitStack) -> None:
        project = paths.project_root(Path.cwd())
        task = replace(task, host=task.host or terms.host_of(task, project))
        self._folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="stackd-run-"))
        self._host = launch.prepare(task.host, project, self._folder, out)
        cleanup.callback(self._host.close)
        self._terms = terms.settle(task, project)
        self._task, self._out = replace(task, session=self._terms.session), out
        self._id, self._project, self._question = uuid.uuid4().hex, str(project), ""
        policy = self._terms.policy
        self._host.budget = policy.limits.cost
        self._clock = Clock(policy.limits.minutes)
        self._checks = Checks(self._terms, self._project, self._clock, out)
        self._record = Record(self._project, self._id, self._terms.session)

    def see_through(self) -> Result:
        """Run the task and give the daemon's outcome. Raises Ended if the run overrules it."""
        for remark in self._terms.remarks:
            self._out.note(remark)
        handover.write(self._folder, self._project, self._begin().model_dump(mode="json"))
        with launch.one_start_at_a_time():
            self._host.start(self._task)
        self._clock.start()
        result = self._follow()
        if result.outcome == "done":
            self._confirm(result)
        if self._needs_the_person(result):
            raise Ended(Reason.UNANSWERED, _UNANSWERED, result.summary)
        if self._terms.policy.notify.command:
            # The plugin starts it on hearing the outcome, so its host must live until then.
            time.sleep(_NOTIFY_SECONDS)
        return result

    def end(self, ended: Ended) -> Result:
        """Tell the daemon of an outcome that the run reached by itself, and give the result."""
        found: Findings | None = None
        if self._host.session:
            event = inbound.RunEnded(
                id=uuid.uuid4().hex,
                project=self._project,
                session=self._host.session,
                reason=ended.reason.value,
                summary=ended.summary,
                evidence=[*self._unanswered(), *ended.evidence],
                question=self._question or None,
                saved=self._save(),
            )
            with suppress(UserError, OSError):
                body = event.model_dump(mode="json")
                reply = Reply(**client.request("POST", "/v1/events", body, _DAEMON_SECONDS))
                found = next((d for d in reversed(reply.decisions) if d.outcome), None)
                for notice in reply.notices:
                    if notice.command:
                        shell.notify(notice.command, self._project, notice.env)
            self._record.read(self._host.session)
        result = Result.of(ended.reason, ended.summary, found)
        result.evidence = [*ended.evidence, *result.evidence]
        if ended.reason == Reason.UNPROVEN:
            result.proof = None
        return result

    def complete(self, result: Result) -> None:
        """Add what the run knows by itself."""
        result.session, result.refused = self._host.session, [*self._host.refused, *result.refused]
        result.question = self._question or result.question
        told = _descriptions(result.checks)
        result.checks = self._checks.merged(result.checks)
        needless = {result.summary, *told - _descriptions(result.checks)}
        lines = dict.fromkeys([*self._unanswered(), *result.evidence])
        result.evidence = [line for line in lines if line not in needless]
        session = self._record.session
        # A turn that was cut short had no stop at which the host could save its files.
        halted = session is None or session.phase == "halted"
        cut_short = result.session and (halted or result.reason == Reason.HOST_GONE)
        if cut_short and (saved := self._save()) and saved.round is not None:
            result.changes, result.changed_files = saved.summary, sorted(saved.changed)
            result.changed_tests = list(filter(is_test, result.changed_files))
        if session:
            result.tokens, result.cost = session.spent.tokens, session.spent.cost
            result.continuations = session.spent.continuations

    @property
    def hosts_cost(self) -> float | None:
        """By the host's own sum, which is whole only once it is closed."""
        return self._host.cost

    def hint(self) -> str:
        """The command that goes on with this task, on the same terms."""
        if not self._host.session:
            return ""
        task, stored = self._task, self._record.session and self._record.session.task
        kept = stored and stored.open and set(stored.given) == set(self._terms.given)
        options: list[tuple[str, object]] = [("check", c) for c in self._terms.given if not kept]
        options += [("host", task.host)] if task.host != host.DEFAULT else []
        options += [("protect", pattern) for pattern in task.protect if not kept]
        command = f'stackd run --session {shell_word(self._host.session)} "MESSAGE"'
        return " ".join([command, *map(shell_word, [*_words(options), *self._flags()])])

    def _flags(self) -> list[str]:
        """The options that the session does not keep by itself."""
        task = self._task
        options: list[tuple[str, object]] = [("policy", task.policy and task.policy.absolute())]
        options += [(name, getattr(task, name)) for name in ("model", "variant", "agent")]
        options += [(f"max-{name}", f"{value:.15g}") for name, value in task.limits.items()]
        return _words(options) + ["--allow-test-changes"] * task.allow_test_changes

    def _begin(self) -> inbound.Run:
        """Measure the start of a new task, before any token is spent."""
        terms = self._terms
        run = inbound.Run(id=self._id, checks=terms.given, policy=terms.values, flags=self._flags())
        run.continued = self._task.continued
        if self._terms.key:
            # For a daemon that has lost its record of the task.
            run.saved = inbound.Saved(task=self._terms.key, round=0)
        elif self._terms.start is None:
            store, protect = Checkpoints(self._project), self._terms.policy.checks.protect
            run.saved = inbound.Saved(**store.save(self._id, 0, protect=protect))
            self._terms.key = "" if run.saved.round is None else self._id
        if self._terms.start is not None:
            for command, report in self._checks.reports.items():
                report.start = self._terms.start.get(command)
        elif self._terms.checks and self._terms.policy.checks.baseline:
            self._clock.start()
            run.start = self._checks.measure_start()
            self._clock.stop()
            obstacle, remarks = start.review(run.start, self._task.text)
            if obstacle:
                raise Ended(Reason.CHECK_CANNOT_RUN, obstacle)
            for remark in remarks:
                self._out.note(remark)
            run.files = Fingerprint(self._project).scan()
        return run

    def _save(self) -> inbound.Saved | None:
        stored = self._record.session
        if not self._terms.key:
            return None
        protect = stored.task.protect if stored else self._terms.policy.checks.protect
        store, session = Checkpoints(self._project), self._host.session or ""
        return inbound.Saved(**store.save(self._terms.key, None, session=session, protect=protect))

    def _follow(self) -> Result:
        follower = Follower(self._host, self._record, self._terms.policy, self._clock, self._out)
        while isinstance(found := follower.follow(), Question):
            self._question = found.text
            # The agent goes on without its answer only when the work needs none.
            if not self._checks.prove_the_work():
                raise Ended(Reason.UNANSWERED, _UNANSWERED)
            self._host.dismiss(found)
        return found

    def _confirm(self, result: Result) -> None:
        """Make sure that each check passes on the final files: the daemon may have lost one."""
        passed = handover.passed(self._folder)
        # A hook of the user's, such as a formatter, may have written since.
        unchanged = passed and Fingerprint(self._project).scan() == handover.files(self._folder)
        self._checks.require_passes(passed if unchanged else set())
        if self._terms.checks and result.proof in (None, "none"):
            result.proof = grade(self._checks.merged(result.checks))
            result.summary = f"The run ran your checks itself, and they pass: {result.proof}."

    def _needs_the_person(self, result: Result) -> bool:
        if result.outcome in ("error", "limit") or result.reason == Reason.TESTS_WEAKENED:
            return False
        done = result.outcome == "done"
        if self._question:
            return not (done and result.proof == "proven")
        return bool(self._host.refused) and not (done and self._terms.checks)

    def _unanswered(self) -> list[str]:
        asked = [f"The agent asked: {self._question}"] if self._question else []
        return asked + self._host.refused


def _words(options: list[tuple[str, object]]) -> list[str]:
    return [word for name, value in options if value for word in (f"--{name}", str(value))]


def _descriptions(checks: list[CheckReport]) -> set[str]:
    return {describe(check.end) for check in checks if check.end}
