"""`stackd replay` and `stackd export`."""

import os
from pathlib import Path

import click

from stackd import paths


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--session", metavar="ID", help="Show only this session.")
@click.option(
    "--policy",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Show which decisions this file's keys would change.",
)
@click.option("--json", "as_json", is_flag=True, help="A JSON line for each decision.")
def replay(
    files: tuple[Path, ...], session: str | None, policy: Path | None, as_json: bool
) -> None:
    """Decide again on recorded history. Nothing is run or recorded.

    A FILE, gzipped or not, is a log from `stackd export`, an OpenCode export, or benchmark runs.
    With no FILE, this project's own history is replayed. With both --policy and --json, every
    decision under that policy is printed.

    \b
    Example:
      stackd replay
      stackd replay session.jsonl --policy patient.toml
    """
    from stackd.config import layers, policy_file
    from stackd.lab import history
    from stackd.lab.player import Variant
    from stackd.lab.replay import Replay
    from stackd.policy.environment import overrides
    from stackd.text import printable

    project = paths.project_root(Path.cwd())
    # For history that names no policy: the one that a session started here would have.
    values, problems = overrides(os.environ)
    in_force = layers.load(project).policy.changed(values)
    before = Variant(in_force)
    after = Variant(in_force, policy_file.values(policy)) if policy else before
    # Sessions share frames, so the whole project is replayed even when one session is shown.
    shown = None if session is None else {session} if files else history.family(project, session)
    run = Replay(history.recordings(files, project), shown)
    if as_json:
        lines = run.as_json(after)
    else:
        lines = run.changes(before, after) if policy else run.listing(after)
    for line in lines:
        click.echo(line)
    for warning in (*problems, *(before.warnings | after.warnings)):
        click.echo(printable(warning), err=True)


@click.command()
@click.option("--session", metavar="ID", help="Export only this session and its subagents.")
def export(session: str | None) -> None:
    """Print this project's event log as JSON lines, for `stackd replay`.

    It holds the policies that were in force, and your messages and the agent's commands, with
    secrets redacted.

    \b
    Example:
      stackd export > history.jsonl
    """
    from stackd.lab import history
    from stackd.lab.recordings import log

    project = paths.project_root(Path.cwd())
    if session is not None:
        history.family(project, session)
    for recording in history.stored(project, session):
        for entry in recording.entries:
            click.echo(log.line(entry))
