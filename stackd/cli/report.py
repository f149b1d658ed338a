"""A session or a plan as one HTML page."""

from pathlib import Path

import click

from stackd import paths
from stackd.text import printable


@click.command()
@click.option(
    "--output",
    metavar="FILE",
    required=True,
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Where to write the page; - for standard output.",
)
@click.option("--session", metavar="ID", help="This session, and not the latest.")
@click.option(
    "--plan", metavar="FILE", type=click.Path(path_type=Path), help="This plan's last run."
)
def report(output: str, session: str | None, plan: Path | None) -> None:
    """Write one HTML page on the latest session or plan: its outcome, and how it went.

    \b
    Example:
      stackd report --output report.html
    """
    from stackd.views.report import latest

    html, subject = latest.render(str(paths.project_root(Path.cwd())), session, plan)
    with click.open_file(output, "w", encoding="utf-8") as file:
        file.write(html)
    if output != "-":
        click.echo(printable(f"Wrote the report on {subject} to {output}."))
