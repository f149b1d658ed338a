"""Pausing supervision, and changing frames by hand."""

from pathlib import Path

import click

from stackd import paths

_ONLY = click.option("--session", metavar="ID", help="Only this session.")
_SESSION = click.option("--session", metavar="ID", help="This session, and not the latest.")
_CRITERIA = click.option("--criteria", metavar="TEXT", help="What done means. Default: the title.")


@click.command()
@_ONLY
def pause(session: str | None) -> None:
    """Continue no agent in this project until `stackd resume`.

    \b
    Example:
      stackd pause --session ses_4f2a
    """
    _steer(session, "pause")


@click.command()
@_ONLY
def resume(session: str | None) -> None:
    """End a pause.

    \b
    Example:
      stackd resume
    """
    _steer(session, "resume")


@click.group()
def frame() -> None:
    """Change the latest session's frames. The agent is told at its next step.

    FRAME is an id from `stackd tree`, or a title that is unique in the session.

    \b
    Example:
      stackd frame plan "Update the changelog"
    """


@frame.command()
@click.argument("title")
@_CRITERIA
@click.option("--parent", metavar="FRAME", default="", help="Default: the active frame.")
@_SESSION
def plan(title: str, criteria: str | None, parent: str, session: str | None) -> None:
    """Add a task for later.

    \b
    Example:
      stackd frame plan "Update the changelog" --criteria "It names the new flag"
    """
    criteria = criteria or title
    _call(session, "plan", parent, title=title, successCriteria=criteria, parentSessionID=parent)


@frame.command()
@click.argument("title")
@_CRITERIA
@_SESSION
def push(title: str, criteria: str | None, session: str | None) -> None:
    """Start a task now, below the active frame.

    \b
    Example:
      stackd frame push "Fix the flaky login test"
    """
    _call(session, "push", None, title=title, successCriteria=criteria or title)


@frame.command()
@click.argument("frame")
@_SESSION
def activate(frame: str, session: str | None) -> None:
    """Start a planned or blocked frame, or take over another session's.

    \b
    Example:
      stackd frame activate "Update the changelog"
    """
    _call(session, "activate", None, sessionID=frame)


@frame.command()
@click.argument("frame", default="")
@click.option(
    "--status",
    type=click.Choice(["completed", "failed", "blocked"], case_sensitive=False),
    default="completed",
    show_default=True,
)
@click.option("--results", metavar="TEXT", default="Ended by the user.", help="What came of it.")
@_SESSION
def pop(frame: str, status: str, results: str, session: str | None) -> None:
    """End the active frame, or FRAME, on your word: its check is not run.

    \b
    Example:
      stackd frame pop --status blocked --results "Waits for the API key"
    """
    _call(session, "pop", frame, frameID=frame, status=status, results=results)


@frame.command()
@click.argument("frame")
@click.option("--reason", metavar="TEXT", default="Dropped by the user.", help="Why it is dropped.")
@_SESSION
def invalidate(frame: str, reason: str, session: str | None) -> None:
    """Drop a frame, and what is planned below it.

    \b
    Example:
      stackd frame invalidate f_3c9a1e --reason "We keep the old parser"
    """
    if not frame.strip():
        raise click.BadParameter("it is empty.", param_hint="FRAME")
    _call(session, "invalidate", frame, sessionID=frame, reason=reason)


def _steer(session: str | None, action: str) -> None:
    from stackd.views import steering

    click.echo(steering.steer(str(paths.project_root(Path.cwd())), session, action))


def _call(session: str | None, verb: str, about: str | None, **args: str) -> None:
    from stackd.views import steering

    click.echo(steering.call(str(paths.project_root(Path.cwd())), session, verb, about, **args))
