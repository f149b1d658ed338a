"""`stackd install` and `stackd uninstall`."""

import shutil
from pathlib import Path

import click

from stackd import paths
from stackd.errors import UserError
from stackd.text import printable


def _say(text: str) -> None:
    click.echo(printable(text))


def _warn(text: str) -> None:
    click.echo(f"Warning: {printable(text)}", err=True)


def _folder(in_project: bool) -> Path:
    from stackd.host.install import project_folder, user_folder

    return project_folder(paths.project_root(Path.cwd())) if in_project else user_folder()


@click.command()
@click.option("--project", is_flag=True, help="For this project only, not for all of yours.")
@click.option("--offline", is_flag=True, help="Do not fetch the token vocabulary.")
@click.option("--service", is_flag=True, help="Also have systemd run the daemon.")
def install(project: bool, offline: bool, service: bool) -> None:
    """Wire stackd into OpenCode. Run it again after an upgrade.

    \b
    Example:
      stackd install
      stackd install --project --offline
    """
    from stackd.config import vocabulary
    from stackd.host import old_plugin
    from stackd.host.install import write

    _say(f"Installed the plugin: {write(_folder(project))}")
    if project:
        _say("It works on this machine only, so leave .opencode/plugins/stackd* out of git.")
    if not offline:
        try:
            vocabulary.fetch()
        except (UserError, OSError) as error:
            _warn(str(error))
    if service:
        from stackd.service import systemd

        for message in systemd.install():
            _say(message)
    for finding in old_plugin.find(paths.project_root(Path.cwd())):
        _warn(finding)
    if not shutil.which("opencode"):
        _warn("There is no `opencode` on your PATH. Install it with `npm install -g opencode-ai`.")
    _say("Restart OpenCode, then give it a goal: /stack Fix the tests --check 'pytest -q'")


@click.command()
@click.option("--project", is_flag=True, help="From this project, not from your own config.")
def uninstall(project: bool) -> None:
    """Take stackd out of OpenCode. Your policy and history stay.

    \b
    Example:
      stackd uninstall
    """
    from stackd import client
    from stackd.host.install import copies, remove

    folder = _folder(project)
    _say(f"Removed the plugin from {folder}" if remove(folder) else f"No plugin is in {folder}")
    if not project:
        from stackd.service import systemd

        for message in systemd.uninstall():
            _say(message)
    left = copies(paths.project_root(Path.cwd()))
    # A plugin that is installed elsewhere starts it again when it needs it.
    if not left and client.stop():
        _say("Stopped the daemon.")
    for copy in left:
        flag = "" if project else " --project"
        _say(f"It is still installed in {copy.folder}: `stackd uninstall{flag}` removes that.")
