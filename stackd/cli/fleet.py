"""`stackd fleet`."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from stackd.fleet.messages import Status
    from stackd.policy.fleet import Fleet


@click.group(invoke_without_command=True)
@click.option("--json", "as_json", is_flag=True, help="Print each daemon's status as JSON.")
@click.pass_context
def fleet(ctx: click.Context, as_json: bool) -> None:
    """List the daemons on the broker, with their sessions and outcomes.

    \b
    Example:
      stackd fleet
      stackd fleet pause --all
    """
    if ctx.invoked_subcommand:
        return
    import asyncio
    import json

    from stackd.fleet import console

    found = asyncio.run(console.survey(_settings()))
    if as_json:
        click.echo(json.dumps([status.model_dump() for status in found], indent=2))
    else:
        empty = "No daemon has reported to the broker. `stackd start` starts this machine's."
        click.echo("\n".join(map(_describe, found)) or empty)


def _steering(action: str) -> click.Command:
    @click.command(
        action,
        help=f"{action.title()} every project of one daemon, or of all.\n\n"
        f"\b\nExample:\n  stackd fleet {action} build-3\n  stackd fleet {action} --all",
    )
    @click.argument("name", metavar="[ID]", required=False)
    @click.option("--all", "everyone", is_flag=True, help="Every daemon on the broker.")
    def command(name: str | None, everyone: bool) -> None:
        if bool(name) == everyone:
            raise click.UsageError("Give a daemon's id, or --all.")
        import asyncio

        from stackd.fleet import console
        from stackd.text import one_line

        results = asyncio.run(console.steer(_settings(), action, name))
        for daemon, obstacle in results.items():
            said = f"not {action}d: {obstacle}" if obstacle else f"{action}d"
            click.echo(f"{one_line(daemon)}: {said}")
        if not results:
            raise click.ClickException("No daemon has reported to the broker.")
        if any(results.values()):
            raise SystemExit(1)

    return command


fleet.add_command(_steering("pause"))
fleet.add_command(_steering("resume"))


def _settings() -> "Fleet":
    from stackd import paths
    from stackd.config import layers

    settings = layers.load(None).policy.fleet
    if not settings.broker:
        raise click.ClickException(
            f'There is no fleet. Set broker = "mqtt://HOST:PORT" under [fleet] in '
            f"{paths.user_policy()}."
        )
    return settings


def _describe(status: "Status") -> str:
    from stackd.text import one_line

    state = ("online" if status.online else "offline") + (", paused" if status.paused else "")
    lines = [f"{one_line(status.id)}  {state}  {one_line(status.version)}".rstrip()]
    for line in sorted(status.sessions, key=lambda line: line.outcome != "needs_you"):
        detail = f"proof: {line.proof}" if line.outcome == "done" and line.proof else line.reason
        cells = [one_line(cell, 40) for cell in (line.session, line.project, detail)]
        lines.append(f"  {one_line(line.state).replace('_', ' '):<9}  {'  '.join(cells)}".rstrip())
    return "\n".join(lines)
