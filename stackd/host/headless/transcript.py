"""Printing a run as it happens. Nothing that a model or a command wrote can steer the terminal."""

import textwrap

import click

from stackd.events.outbound import Decision, Outcome
from stackd.host.headless.activity import Activity, Refused, Said, Used
from stackd.text import one_line, printable

_COLOURS: dict[Outcome, str] = {"done": "green", "needs_you": "yellow", "stopped": "yellow"}


class Transcript:
    def __init__(self, to_stderr: bool) -> None:
        self._to_stderr = to_stderr

    def show(self, item: Activity | Decision) -> None:
        if isinstance(item, Decision):
            verb = item.action if item.applied else f"advice to {item.action}"
            self.line("stackd", "magenta", f"{verb}: {item.summary}", bold=True)
            self._evidence(item.evidence, dim=True)
        elif isinstance(item, Said):
            self.line("agent", "cyan", item.text.strip())
        elif isinstance(item, Used):
            problem = f"  ({one_line(item.problem, 80)})" if item.problem else ""
            self.line("", "", f"{item.tool}  {one_line(item.subject, 100)}{problem}", dim=True)
        else:
            self.line("refused" if isinstance(item, Refused) else "host", "yellow", item.text)

    def ending(self, outcome: Outcome, summary: str, evidence: list[str]) -> None:
        self.line(outcome.replace("_", " "), _COLOURS.get(outcome, "red"), summary, bold=True)
        self._evidence(evidence, dim=False)

    def line(self, who: str, colour: str, text: str, bold: bool = False, dim: bool = False) -> None:
        # Only our own lines start in the margin, so no text can pass for an outcome.
        body = textwrap.indent(printable(text), " " * 11).lstrip(" ")
        margin = click.style(f"{who:>9}  ", fg=colour or None, bold=True)
        click.echo(margin + click.style(body, bold=bold, dim=dim), err=self._to_stderr)

    def _evidence(self, evidence: list[str], dim: bool) -> None:
        for text in evidence:
            self.line("", "", text, dim=dim)
