"""Seeing and undoing a task's rounds. None of these commands needs the daemon."""

import json
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackd import paths
from stackd.errors import UserError
from stackd.text import one_line, plural

if TYPE_CHECKING:
    from stackd.workspace.checkpoints import Checkpoints

_SESSION = click.option("--session", metavar="ID", help="This session's task, and not the latest.")
_LISTED = 10
# A session that has sent nothing for this long has lost its host.
_SILENT_SECONDS = 86_400


@click.command()
@_SESSION
@click.option("--json", "as_json", is_flag=True, help="Print an array, oldest first.")
def checkpoints(session: str | None, as_json: bool) -> None:
    """List the saved rounds of this project's latest task.

    \b
    Example:
      stackd checkpoints --session ses_4f2a
    """
    with _store().timeline(session) as task:
        named = task.names()
    rows = [
        {
            "names": [name for name, record in named.items() if record is each],
            "round": each.number if each in task.rounds else None,
            "session": each.session,
            "at": int(each.at * 1000),
            "summary": each.summary,
            "note": each.note,
            "passing": each.passing,
            "failing": each.failing,
            "left_out": sorted(each.files.skipped),
        }
        for each in (*task.rounds, *task.replaced)
    ]
    if as_json:
        click.echo(json.dumps(rows, indent=2))
        return
    table = [
        (
            ", ".join(name for name, record in named.items() if record is each),
            time.strftime("%b %d %H:%M:%S", time.localtime(each.at)),
            each.summary,
            one_line(each.note) or ("" if each.failing is None else f"{each.failing} failing"),
        )
        for each in (*task.rounds, *task.replaced)
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
    _list("Too large or unreadable, so left out", [*task.rounds[-1].files.skipped])


@click.command()
@click.argument("old", metavar="[FROM", default="start")
@click.argument("new", metavar="[TO]]", default="")
@_SESSION
def diff(old: str, new: str, session: str | None) -> None:
    """Show what changed between two checkpoints: by default, from the start to the files now.

    Each is start, best, a round's number or before-restore.

    \b
    Example:
      stackd diff 2 3
    """
    from stackd.workspace.checkpoints.differences import whole_patch

    store = _store()
    with store.timeline(session, old, new) as task:
        before = task.find(old).files
        patch = whole_patch(store.repository, before, task.find(new).files if new else task.now())
    click.echo(patch, nl=False)


@click.command()
@click.argument("which")
@_SESSION
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--force", is_flag=True, help="Even if a session seems to be working here.")
def restore(which: str, session: str | None, yes: bool, force: bool) -> None:
    """Put the files back as they were at a checkpoint. Your git is not touched.

    WHICH is start, best, a round's number, or before-restore, which undoes the last restore.

    \b
    Example:
      stackd restore best
    """
    store = _store()
    with store.timeline(session, which) as task:
        at = time.strftime("%b %d %H:%M:%S", time.localtime(task.find(which).at))
    if not force:
        _refuse_while_working(store.root)
    if not yes:
        if not sys.stdin.isatty():
            raise UserError("This changes your files. Run it in a terminal, or add --yes.")
        click.confirm(one_line(f"Put {store.root} back to {which}, of {at}?", 500), abort=True)
        if not force:
            _refuse_while_working(store.root)
    with store.timeline(session, which) as task:
        done = task.restore(which)
    if done.written or done.deleted:
        counts = f"wrote {plural(done.written, 'file')} and deleted {done.deleted:,}"
        click.echo(f"Restored {'part of ' * bool(done.failed)}{which}, of {at}: {counts}.")
    elif not done.failed:
        click.echo("No file was changed." if done.left else f"The files are already as at {which}.")
    _list(
        "Not restored, as they or what is in their way are ignored, too large or unreadable",
        done.left,
    )
    _list("Could not be restored", [f"{path}: {why}" for path, why in done.failed.items()])
    if done.halfway:
        click.echo(f"An earlier restore was cut short. The files since then are in {done.halfway}.")
    if done.undo:
        click.echo(f"To undo it: stackd restore {done.undo}")
    if done.failed:
        raise UserError("The restore is not complete. Mend the cause, and run it again.")


def _store() -> "Checkpoints":
    from stackd.workspace.checkpoints import Checkpoints

    return Checkpoints(paths.project_root(Path.cwd()))


def _list(title: str, lines: list[str]) -> None:
    if lines:
        more = [f"and {len(lines) - _LISTED:,} more"] if len(lines) > _LISTED else []
        shown = (one_line(line, 300) for line in [*sorted(lines)[:_LISTED], *more])
        click.echo("\n  ".join([f"{title}:", *shown]))


def _refuse_while_working(root: Path) -> None:
    """A session of a project around this one, or inside it, may write the same files."""
    from stackd.store.history import History

    with History.open() as history:
        for row in history.sessions():
            silent = time.time() - row.seen / 1000
            shared = root.is_relative_to(row.project) or Path(row.project).is_relative_to(root)
            if not shared or silent > _SILENT_SECONDS:
                continue
            session = history.session(row.project, row.id)
            if session and session.running:
                raise UserError(
                    f"Session {one_line(row.id)} is working in {row.project}, and was last heard"
                    f" {plural(max(0, int(silent // 60)), 'minute')} ago. Stop it or let it finish."
                    " If its host is no longer running, add --force."
                )
