"""`stackd install` and `stackd uninstall`."""

from pathlib import Path

import click

from stackd import host, paths
from stackd.cli import hosts
from stackd.errors import UserError
from stackd.text import printable


def _say(text: str) -> None:
    click.echo(printable(text))


def _warn(text: str) -> None:
    click.echo(f"Warning: {printable(text)}", err=True)


@click.command()
@hosts.option()
@click.option("--project", is_flag=True, help="For this project only, not for all of yours.")
@click.option("--offline", is_flag=True, help="Do not fetch the token vocabulary.")
@click.option("--service", is_flag=True, help="Also have systemd run the daemon.")
def install(name: str | None, project: bool, offline: bool, service: bool) -> None:
    """Wire stackd into a host. Run it again after an upgrade.

    \b
    Example:
      stackd install
      stackd install --project --offline
    """
    from stackd.config import vocabulary

    chosen, root = host.named(name or host.DEFAULT), paths.project_root(Path.cwd())
    *lines, next_step = chosen.install(root if project else None)
    for line in lines:
        _say(line)
    if not offline:
        try:
            vocabulary.fetch()
        except (UserError, OSError) as error:
            _warn(str(error))
    if service:
        from stackd.service import systemd

        for message in systemd.install():
            _say(message)
    for warning in chosen.warnings(root):
        _warn(warning)
    if not chosen.on_path:
        fix = f"Install it with `npm install -g {chosen.package}`."
        _warn(f"There is no `{chosen.program}` on your PATH. {fix}")
    for other in map(host.named, () if name else host.NAMES):
        if other.on_path and not other.installs(root):
            _say(f"{other.title} is here too. To supervise it: stackd install --host {other.name}")
    _say(next_step)


@click.command()
@hosts.option()
@click.option("--project", is_flag=True, help="From this project, not from your own config.")
def uninstall(name: str | None, project: bool) -> None:
    """Take stackd out of a host. Your policy and history stay.

    \b
    Example:
      stackd uninstall
    """
    from stackd import client

    chosen, root = host.named(name or host.DEFAULT), paths.project_root(Path.cwd())
    for line in chosen.uninstall(root if project else None):
        _say(line)
    left = [(each, found) for each in map(host.named, host.NAMES) for found in each.installs(root)]
    if not project and all(found.in_project for _, found in left):
        from stackd.service import systemd

        for message in systemd.uninstall():
            _say(message)
    # An install elsewhere starts it again when it needs it.
    if not left and client.stop():
        _say("Stopped the daemon.")
    for each, found in left:
        flags = (
            f" --host {each.name}" * (each.name != host.DEFAULT) + " --project" * found.in_project
        )
        _say(f"It is still installed in {found.place}: `stackd uninstall{flags}` removes that.")
