"""Printing a run as it happens. Nothing that a model or a command wrote can steer the terminal."""

import textwrap

import click

from stackd.core.wording import gist
from stackd.events.outbound import CheckReport, CheckRun, Decision, Outcome
from stackd.events.reasons import ONLY_ASKS, Reason
from stackd.host.headless.activity import Activity, Refused, Said, Used
from stackd.host.headless.result import Result
from stackd.session.checks import describe, trend
from stackd.text import one_line, printable

_COLOURS: dict[Outcome, str] = {"done": "green", "needs_you": "yellow", "stopped": "yellow"}
_DIFF_LINES = 40
_STATES = {"passed": "green", "failed": "red", "timeout": "timed out", "not_found": "unable to run"}


class Transcript:
    def __init__(self, to_stderr: bool) -> None:
        self._to_stderr = to_stderr

    def show(self, item: Activity | Decision) -> None:
        if isinstance(item, Decision) and item.action in ("push", "pop"):
            # These only steer the agent's frames, and decide no outcome.
            ended = item.action == "pop" and item.applied
            said = item.summary if ended else f"advised the agent: {gist(item)}"
            self.line("stackd", "magenta", said, dim=True)
        elif isinstance(item, Decision):
            self.line("stackd", "magenta", f"{item.action}: {item.summary}", bold=True)
            self._evidence(item.evidence, dim=True)
        elif isinstance(item, Said):
            self.line("agent", "cyan", item.text.strip())
        elif isinstance(item, Used):
            problem = f"  ({one_line(item.problem, 80)})" if item.problem else ""
            self.line("", "", f"{item.tool}  {one_line(item.subject, 100)}{problem}", dim=True)
        else:
            self.line("refused" if isinstance(item, Refused) else "host", "yellow", item.text)

    def note(self, text: str) -> None:
        self.line("stackd", "magenta", text)

    def checking(self, command: str) -> None:
        self.note(f"checking: {one_line(command)}")

    def at_the_start(self, run: CheckRun, output: str) -> None:
        self.line("stackd", "magenta", f"{_state(run)} at the start: {one_line(run.command)}")
        self._evidence(_last_lines(output), dim=True)

    def error(self, text: str) -> None:
        click.echo(f"Error: {printable(text)}", err=True)

    def ending(self, result: Result, hint: str) -> None:
        colour = _COLOURS.get(result.outcome, "red")
        only_asks = result.question and result.reason in ONLY_ASKS
        summary = f"The agent asks: {result.question}" if only_asks else result.summary
        self.line(result.outcome.replace("_", " "), colour, summary, bold=True)
        for check in result.checks:
            self._check(check)
        shown = {describe(check.end) for check in result.checks if check.end}
        evidence = [line for line in result.evidence if line not in shown]
        if result.question and not any(result.question in t for t in (summary, *evidence)):
            evidence.append(f"The agent asked: {result.question}")
        self._evidence(evidence, dim=False)
        if result.reason == Reason.TESTS_WEAKENED and result.weakened_diff:
            self.line("", "", "\n".join(result.weakened_diff.splitlines()[:_DIFF_LINES]), dim=True)
        if result.changes:
            more = ". To see them: stackd diff" if result.changed_files else ""
            self.line("", "", f"Changes: {result.changes}{more}")
        if hint:
            self.line("", "", f"To go on: {hint}", dim=True)

    def line(self, who: str, colour: str, text: str, bold: bool = False, dim: bool = False) -> None:
        # Only our own lines start in the margin, so no text can pass for an outcome.
        body = textwrap.indent(printable(text), " " * 11).lstrip(" ")
        margin = click.style(f"{who:>9}  ", fg=colour or None, bold=True)
        click.echo(margin + click.style(body, bold=bold, dim=dim), err=self._to_stderr)

    def _evidence(self, evidence: list[str], dim: bool) -> None:
        for text in evidence:
            self.line("", "", text, dim=dim)

    def _check(self, check: CheckReport) -> None:
        states = f"{_state(check.start)} at the start, {_state(check.end)} at the end"
        states += f" ({counts})" if (counts := trend(check.failing)) else ""
        self.line("", "", f"`{one_line(check.command)}`: {states}{', flaky' * check.flaky}")
        if check.end and check.end.status != "passed":
            self._evidence(_last_lines(check.output), dim=True)


def _state(run: CheckRun | None) -> str:
    return _STATES[run.status] if run else "not run"


def _last_lines(output: str) -> list[str]:
    return [f"  {one_line(line, 160)}" for line in output.splitlines() if line.strip()][-3:]
