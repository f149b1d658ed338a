"""`stackd plan`: showing a plan, running it, and answering its tasks."""

import json
import re
from pathlib import Path
from typing import Any

import click

from stackd.cli import hosts
from stackd.cli.run import agent_options, limit_options
from stackd.text import printable

_FILE = click.argument("file", type=click.Path(readable=False, path_type=Path))
_MOST_JOBS = 64
_LIMITS = ("minutes", "cost", "tokens")


@click.group()
def plan() -> None:
    """Run a checklist of tasks onto a branch, and land only what passes.

    FILE is a Markdown checklist, spec-kit's or OpenSpec's tasks.md, a prd.json, or Task Master's
    tasks.json.

    \b
    Example:
      stackd plan run plan.md --jobs 4 --check "pytest -q"
    """


@plan.command()
@_FILE
@click.option("--json", "as_json", is_flag=True, help="Print the tasks as JSON.")
def show(file: Path, as_json: bool) -> None:
    """List the tasks, with their order, checks and state. It needs no git and no daemon.

    \b
    Example:
      stackd plan show plan.md
    """
    from stackd.plans import overview, readers
    from stackd.views.plan import listing

    now = overview.current(readers.read(file))
    click.echo(json.dumps(now.model_dump()) if as_json else listing(now))


@plan.command()
@_FILE
@click.option(
    "--jobs",
    "-j",
    metavar="N",
    type=click.IntRange(1, _MOST_JOBS),
    default=1,
    help="How many tasks may run side by side. The default is 1.",
)
@click.option(
    "--check",
    "checks",
    metavar="CMD",
    multiple=True,
    help="A shell command that must exit with 0 at every merge. May be repeated.",
)
@click.option("--branch", metavar="NAME", help="The result's branch, in place of stackd/STEM.")
@hosts.option("that of the plan's last run, or opencode")
@agent_options
@limit_options("max", "the whole run")
@limit_options("task", "a task")
@click.option(
    "--json", "as_json", is_flag=True, help="Print the outcome as JSON, the rest to stderr."
)
def run(
    file: Path,
    jobs: int,
    checks: tuple[str, ...],
    branch: str | None,
    name: str | None,
    protect: tuple[str, ...],
    allow_test_changes: bool,
    policy: Path | None,
    as_json: bool,
    **others: Any,
) -> None:
    """Run each task in a git worktree of its own, and land it when the merged files pass.

    Your checkout is never touched, and nothing is pushed. The same command resumes. It keeps the
    last run's branch, host, --check and --protect, unless you give others.

    \b
    Exit status:
      0 done    1 error    3 needs you    4 stuck    5 limit    6 stopped
      2 for a mistake in the command line, and 128 + N after signal N

    \b
    Example:
      stackd plan run plan.md --jobs 4 --check "pytest -q" --max-cost 40
    """
    from stackd.host.headless.activity import Task
    from stackd.host.plan import runner
    from stackd.host.plan.opening import Options
    from stackd.plans import readers
    from stackd.views import plan_progress
    from stackd.views.plan import summary

    if branch is not None and not branch.strip():
        raise click.UsageError("--branch is empty.")
    for word in (*checks, branch, file.resolve(), Path.cwd(), *protect, *others.values()):
        if re.search("[\ud800-\udfff]", str(word)):
            raise click.UsageError(f"{printable(str(word))} is not UTF-8.")
    given = {key: value for key, value in others.items() if value is not None}
    whole, each = (
        {limit: given[key] for limit in _LIMITS if (key := f"{scope}_{limit}") in given}
        for scope in ("max", "task")
    )
    named = given | {"jobs": jobs > 1 and jobs, "policy": policy and policy.absolute()}
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in named.items() if value]
    task = Task(
        "",
        checks,
        **{key: others[key] for key in ("model", "agent", "variant")},
        policy=policy,
        limits=each,
        protect=protect,
        allow_test_changes=allow_test_changes,
        host=name or "",
    )
    options = Options(
        task, jobs, branch, whole, flags + ["--allow-test-changes"] * allow_test_changes
    )
    read = readers.read(file)
    with plan_progress.shown(to_stderr=as_json) as progress:
        final = runner.run(read, options, progress)
    click.echo(f"\n{summary(final)}", err=as_json)
    if as_json:
        click.echo(json.dumps(final.model_dump()))
    raise SystemExit(final.exit_status)


@plan.command(context_settings={"ignore_unknown_options": True})
@_FILE
@click.argument("id")
@click.argument("text")
def answer(file: Path, id: str, text: str) -> None:
    """Answer a task that needs you, or advise one that is stuck. The next run delivers it.

    \b
    Example:
      stackd plan answer plan.md parse "Use TOML"
    """
    from stackd.plans import answers, readers
    from stackd.views.plan import command

    if not text.strip():
        raise click.UsageError("TEXT is empty. Say what the agent should know.")
    now = answers.give(readers.read(file), id, text.strip())
    way = f"To deliver it: {command(now, 'run', *now.flags)}"
    click.echo(printable(f"The answer is kept. {'The run delivers it.' if now.running else way}"))
