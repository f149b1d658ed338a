"""The live view."""

import click


@click.command()
def watch() -> None:
    """Follow every session live, with those that need you first.

    The arrow keys scroll, and q quits. Into a pipe or a file it prints one snapshot.

    \b
    Example:
      stackd watch
    """
    from stackd.views.watch import live

    live.watch()
