"""Looking at a project's frames and decisions. Neither command needs the daemon."""

from pathlib import Path

import click

from stackd import paths


@click.command()
@click.option("--session", metavar="ID", help="Only this session's frames.")
@click.option("--all", "everything", is_flag=True, help="Every session, and each frame's details.")
@click.option("--json", "as_json", is_flag=True, help="Print an array of frames, parents first.")
def tree(session: str | None, everything: bool, as_json: bool) -> None:
    """Draw this project's frames: the latest sessions, and any with work left.

    \b
    Example:
      stackd tree --session ses_4f2a --all
    """
    from stackd.views.tree import show

    click.echo(show(str(paths.project_root(Path.cwd())), session, everything, as_json))


@click.command()
@click.option("--session", metavar="ID", help="This session, and not the latest.")
@click.option("--all", "everything", is_flag=True, help="Every decision, oldest first.")
@click.option("--json", "as_json", is_flag=True, help="With rule and scores; an array for --all.")
def why(session: str | None, everything: bool, as_json: bool) -> None:
    """Explain the last decision in this project's latest session.

    \b
    Example:
      stackd why --all
    """
    from stackd.views.why import show

    click.echo(show(str(paths.project_root(Path.cwd())), session, everything, as_json))
