"""The `stackd` command. A subcommand's module is imported only when that subcommand is used."""

from importlib import import_module

import click

from stackd import __version__

# Each command is the attribute of its own name, in the module named here.
COMMANDS = {
    "install": "setup",
    "uninstall": "setup",
    "doctor": "doctor",
    "demo": "run",
    "run": "run",
    "plan": "plan",
    "status": "daemon",
    "tree": "look",
    "why": "look",
    "watch": "watch",
    "report": "report",
    "checkpoints": "checkpoints",
    "diff": "checkpoints",
    "restore": "checkpoints",
    "pause": "steer",
    "resume": "steer",
    "frame": "steer",
    "trust": "policy",
    "policy": "policy",
    "replay": "replay",
    "export": "replay",
    "tune": "tune",
    "model": "model",
    "serve": "daemon",
    "start": "daemon",
    "stop": "daemon",
    "fleet": "fleet",
    "forget": "forget",
    "completion": "completion",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            import_module(f"stackd.cli.{COMMANDS[cmd_name]}"), cmd_name
        )
        return command

    def invoke(self, ctx: click.Context) -> object:
        from stackd.errors import UserError

        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (UserError, OSError) as error:
            from stackd.text import printable

            raise click.ClickException(printable(str(error))) from error


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="stackd")
def main() -> None:
    """Keep a coding agent working until its task is done, is stuck or needs you.

    \b
    Example:
      stackd install
      stackd run "Fix the failing tests" --check "pytest -q"
    """
