"""Running the daemon, and asking after it."""

import click


@click.command()
def serve() -> None:
    """Run the daemon in the foreground.

    \b
    Example:
      stackd serve
    """
    from stackd.service import main

    main.serve()


@click.command()
def start() -> None:
    """Start the daemon, unless this version or a later one answers. Prints JSON.

    \b
    Example:
      stackd start
    """
    import json

    from stackd import client

    found = client.ensure()
    click.echo(json.dumps({key: found[key] for key in ("socket", "pid", "version")}))


@click.command()
def stop() -> None:
    """Stop the daemon. The plugin starts it again when it is needed.

    \b
    Example:
      stackd stop
    """
    from stackd import client

    pid = client.stop()
    click.echo(f"Stopped the daemon (pid {pid})." if pid else "The daemon is not running.")


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON; pid is null when it is down.")
@click.option("--all", "everything", is_flag=True, help="Every session, and not only the latest.")
def status(as_json: bool, everything: bool) -> None:
    """Show what needs you, what is stuck and what is done, in every project.

    Each entry has its next command. This starts nothing, and needs no daemon.

    \b
    Example:
      stackd status --all
    """
    from stackd.views.status import show

    click.echo(show(as_json, everything))
