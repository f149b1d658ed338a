"""`stackd run` and `stackd demo`."""

import click


@click.command()
@click.argument("task")
@click.option(
    "--check",
    "checks",
    metavar="CMD",
    multiple=True,
    help="A shell command that must exit with 0 before the task is done. May be repeated.",
)
@click.option("--model", "-m", metavar="PROVIDER/MODEL", help="The model, as OpenCode names it.")
@click.option("--variant", metavar="NAME", help="The model's variant, such as high.")
@click.option("--agent", metavar="NAME", help="The OpenCode agent.")
@click.option("--session", metavar="ID", help="Go on with this session.")
@click.option("--continue", "latest", is_flag=True, help="Go on with the project's latest session.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print the outcome as JSON, the work to stderr."
)
def run(
    task: str,
    checks: tuple[str, ...],
    model: str | None,
    variant: str | None,
    agent: str | None,
    session: str | None,
    latest: bool,
    as_json: bool,
) -> None:
    """Give OpenCode a task, and see it through at the level `auto`.

    Nobody is there to answer, so questions and requests for permission are refused.

    \b
    Exit status:
      0 done    1 error    3 needs you    4 stuck    5 limit    6 stopped
      2 for a mistake in the command line, and 128 + N after signal N

    \b
    Example:
      stackd run "Fix the failing tests" --check "pytest -q"
    """
    if not task.strip():
        raise click.UsageError("TASK is empty. Say what the agent should do.")
    if session and latest:
        raise click.UsageError("Give --session or --continue, not both.")
    if model is not None and not all(model.partition("/")):
        raise click.UsageError("--model takes PROVIDER/MODEL. `opencode models` lists them.")

    import dataclasses
    import json

    from stackd.host.headless import runner
    from stackd.host.headless.activity import Task
    from stackd.host.headless.transcript import Transcript

    wanted = Task(
        task, checks, model, agent, variant, runner.latest_session() if latest else session
    )
    result, status = runner.run(wanted, Transcript(to_stderr=as_json))
    if as_json:
        click.echo(json.dumps(dataclasses.asdict(result)))
    raise SystemExit(status)


@click.command()
def demo() -> None:
    """Watch stackd see a task through. It needs no account or key.

    The real daemon and the `opencode` on PATH work in a temporary project, with a scripted model.

    \b
    Example:
      stackd demo
    """
    from stackd.host.demo import play

    raise SystemExit(play())
