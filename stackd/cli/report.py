"""A session as one HTML page."""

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
def report(output: str, session: str | None) -> None:
    """Write the latest session's outcome, frames and decisions as one HTML page.

    \b
    Example:
      stackd report --output report.html
    """
    from stackd.views.report import page, story

    told = story.read(str(paths.project_root(Path.cwd())), session)
    html = page.render(told)
    with click.open_file(output, "w", encoding="utf-8") as file:
        file.write(html)
    if output != "-":
        click.echo(printable(f"Wrote the report on {told.summary.session} to {output}."))
