"""Deleting what stackd knows of a project or a session."""

import sys
from pathlib import Path

import click

from stackd import paths
from stackd.errors import UserError
from stackd.text import one_line, plural, printable


@click.command()
@click.option("--session", metavar="ID", help="Only this session and its subagents.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def forget(session: str | None, yes: bool) -> None:
    """Delete this project's events, decisions, frames and checkpoints.

    Without --session, the backups of the Stack plugin's files and the records of plans go too.

    \b
    Example:
      stackd forget --session ses_4f2a --yes
    """
    from stackd import client
    from stackd.plans.store import Store
    from stackd.store import backups
    from stackd.store.history import History
    from stackd.workspace.checkpoints import Checkpoints

    project = str(paths.project_root(Path.cwd()))
    with History.open() as history:
        projects = history.projects()
        known = project in projects
        sessions = [row.id for row in history.sessions(project)]
    if session is not None and session not in sessions:
        raise UserError(f"{project} has no session {one_line(session)}. See `stackd status`.")
    copies = backups.of(project)
    plans = [] if session else Store.all_in(Path(project))
    if any(plan.running for plan in plans):
        raise UserError("A plan is running in this project. End that first.")
    if not (known or copies or plans) and not paths.checkpoints_dir(Path(project)).exists():
        click.echo(printable(f"stackd knows nothing of {project}."))
        return
    if not yes:
        if not sys.stdin.isatty():
            raise UserError("This cannot be undone. Run it in a terminal, or add --yes.")
        what = f"session {session}" if session else plural(len(sessions), "session")
        if copies and not session:
            what += f" and {plural(len(copies), 'backup')}"
        if plans:
            what += f" and {plural(len(plans), 'plan')}"
        click.confirm(printable(f"Forget {what} of {project}, for good?"), abort=True)
    client.ensure()
    done = client.request("POST", "/v1/forget", {"project": project, "session": session})
    Checkpoints(project).collect()
    for plan in plans:
        for worktree in (each for each in projects if Path(each).is_relative_to(plan.folder)):
            more = client.request("POST", "/v1/forget", {"project": worktree, "session": None})
            done["sessions"] += more["sessions"]
        plan.forget_all()
    click.echo(printable(f"Forgot {plural(done['sessions'], 'session')} of {project}."))
