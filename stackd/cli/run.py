"""`stackd run` and `stackd demo`."""

import io
import math
import sys
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from typing import Any

import click

from stackd import host
from stackd.cli import hosts

_TASK_KIB = 256

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _limit(_context: click.Context, _option: click.Parameter, value: float | None) -> float | None:
    # Click's ranges let nan through.
    if value is not None and math.isnan(value):
        raise click.BadParameter("it must be a number above 0.")
    return value


def _patterns(
    _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
) -> tuple[str, ...]:
    from stackd.policy.values import glob

    try:
        return tuple(map(glob, values))
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from None


def _all_of(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda made, option: option(made), reversed(options), command)


agent_options = _all_of(
    click.option("--model", "-m", metavar="NAME", help="The model, as the host names it."),
    click.option("--variant", metavar="NAME", help="The model's variant, such as high."),
    click.option("--agent", metavar="NAME", help="The host's agent."),
    click.option(
        "--protect",
        metavar="GLOB",
        multiple=True,
        callback=_patterns,
        help="Files that the agent must leave as they are, as in .gitignore. May be repeated.",
    ),
    click.option(
        "--allow-test-changes",
        is_flag=True,
        help="Count a check even if it passes only because its own files were changed.",
    ),
    click.option(
        "--policy",
        metavar="FILE",
        type=click.Path(readable=False, path_type=Path),
        help="A policy file for this run, laid over the policy in force.",
    ),
)


def limit_options(prefix: str, what: str) -> Decorator:
    amount = partial(click.option, type=click.FloatRange(0, 10**6, min_open=True), callback=_limit)
    return _all_of(
        amount(f"--{prefix}-minutes", metavar="N", help=f"End {what} after this many minutes."),
        amount(
            f"--{prefix}-cost",
            metavar="DOLLARS",
            help=f"End {what} at this cost, as the host counts it.",
        ),
        click.option(
            f"--{prefix}-tokens",
            metavar="N",
            type=click.IntRange(1, 10**12),
            help=f"End {what} at this many tokens, without those read from the cache.",
        ),
    )


def _from_stdin() -> str:
    data = sys.stdin.buffer.read(_TASK_KIB * 1024 + 1) if sys.stdin else b""
    if len(data) > _TASK_KIB * 1024:
        raise click.UsageError(
            f"The task on standard input is larger than {_TASK_KIB} KiB. "
            "Put the details in a file, and name that in the task."
        )
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read().strip()
    except UnicodeDecodeError:
        raise click.UsageError("The task on standard input is not UTF-8.") from None
    if not text:
        raise click.UsageError("TASK is -, and standard input is empty. Pipe the task in.")
    return text


@click.command()
@click.argument("task")
@click.option(
    "--check",
    "checks",
    metavar="CMD",
    multiple=True,
    help="A shell command that must exit with 0 before the task is done. May be repeated.",
)
@hosts.option()
@agent_options
@click.option("--session", metavar="ID", help="Go on with this session.")
@click.option("--continue", "latest", is_flag=True, help="Go on with the project's latest session.")
@limit_options("max", "the run")
@click.option(
    "--json", "as_json", is_flag=True, help="Print the outcome as JSON, the work to stderr."
)
def run(
    task: str,
    checks: tuple[str, ...],
    protect: tuple[str, ...],
    allow_test_changes: bool,
    name: str | None,
    model: str | None,
    variant: str | None,
    agent: str | None,
    session: str | None,
    latest: bool,
    max_minutes: float | None,
    max_cost: float | None,
    max_tokens: int | None,
    policy: Path | None,
    as_json: bool,
) -> None:
    """Give the agent a task, and see it through at the level `auto`.

    With - for TASK, it is read from standard input (UTF-8, 256 KiB at most). Nobody is there to
    answer: a request for permission is refused and the agent goes on, and a question ends the run.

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
    if session is not None and not session.strip():
        raise click.UsageError("--session is empty. `stackd status` lists the sessions.")
    if session and latest:
        raise click.UsageError("Give --session or --continue, not both.")
    on_opencode = name == "opencode" or not (name or session or latest)
    if model is not None and on_opencode and not all(model.partition("/")):
        raise click.UsageError("--model takes PROVIDER/MODEL. `opencode models` lists them.")
    text = _from_stdin() if task == "-" else task

    import json

    from stackd.host.headless import runner
    from stackd.host.headless.activity import Task
    from stackd.host.headless.transcript import Transcript

    named = {"minutes": max_minutes, "cost": max_cost, "tokens": max_tokens}
    limits = {name: value for name, value in named.items() if value is not None}
    wanted = Task(
        text,
        checks,
        model,
        agent,
        variant,
        session,
        latest,
        policy,
        limits,
        protect,
        allow_test_changes,
        name or "",
    )
    result = runner.run(wanted, Transcript(to_stderr=as_json))
    if as_json:
        click.echo(json.dumps(result.model_dump()))
    raise SystemExit(result.exit_status)


@click.command()
@hosts.option()
@click.option("--plan", is_flag=True, help="Show a plan of four tasks, in place of one task.")
def demo(name: str | None, plan: bool) -> None:
    """Watch stackd see a task through. It needs no account or key.

    The real daemon and the host on PATH work in a temporary project, with a scripted model.

    \b
    Example:
      stackd demo
    """
    from stackd.host import demo, demo_plan

    raise SystemExit((demo_plan if plan else demo).play(host.named(name or host.DEFAULT)))
