"""`stackd doctor`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from stackd import paths
from stackd.cli import hosts
from stackd.text import printable

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}
_INDENT = "\n" + " " * 21


@click.command()
@hosts.option("each that has stackd installed")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def doctor(name: str | None, as_json: bool) -> None:
    """Check the hosts, the policy and the daemon, and say how to fix what is wrong.

    The exit status is 1 when there is a problem, and 0 when there are only warnings.

    \b
    Example:
      stackd doctor
    """
    from stackd.host.doctor import examine

    findings = examine(paths.project_root(Path.cwd()), name)
    healthy = all(finding.status != "problem" for finding in findings)
    if as_json:
        click.echo(json.dumps({"ok": healthy, "findings": list(map(asdict, findings))}, indent=2))
    else:
        for finding in findings:
            mark = click.style(f"{finding.status:<8}", fg=_COLOURS[finding.status])
            text = printable(finding.text + (f"\nFix: {finding.fix}" if finding.fix else ""))
            click.echo(f"{mark} {finding.check:<11} " + text.replace("\n", _INDENT))
    if not healthy:
        raise SystemExit(1)
