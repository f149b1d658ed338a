"""Shell completion."""

import click


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a script that completes stackd's commands and options.

    \b
    Example:
      eval "$(stackd completion bash)"
      stackd completion fish > ~/.config/fish/completions/stackd.fish
    """
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    script = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    click.echo(script(context.find_root().command, {}, "stackd", "_STACKD_COMPLETE").source())
