"""`stackd policy` and `stackd trust`."""

import json
import os
import sys
from pathlib import Path

import click

from stackd import paths
from stackd.cli.policy_test import test
from stackd.errors import UserError
from stackd.text import plural, printable


@click.group()
def policy() -> None:
    """Show, check, start and test policy files.

    \b
    Example:
      stackd policy init cautious
      stackd policy show
    """


@policy.command()
@click.option("--json", "as_json", is_flag=True, help="Print the policy as JSON.")
def show(as_json: bool) -> None:
    """Print the policy in force here, with this shell's STACK_* variables applied.

    \b
    Example:
      stackd policy show --json | jq .autonomy.level
    """
    from stackd.config import layers, writing
    from stackd.policy.environment import overrides

    project = paths.project_root(Path.cwd())
    loaded = layers.load(project)
    values, problems = overrides(os.environ)
    in_force = loaded.policy.changed(values)
    if as_json:
        click.echo(json.dumps(in_force.model_dump(), indent=2))
    else:
        for path in (paths.user_policy(), layers.project_file(project)):
            click.echo(printable(f"# {'From' if path.exists() else 'There is no'} {path}"))
        if values:
            click.echo(f"# From the environment: {', '.join(sorted(values))}")
        click.echo("\n" + printable(writing.as_toml(in_force)), nl=False)
    _warn([*loaded.warnings, *problems])


@policy.command()
@click.argument("file", type=click.Path(path_type=Path))
def check(file: Path) -> None:
    """Find the mistakes in a policy file, and in the model files that it names.

    \b
    Example:
      stackd policy check .opencode/stack.toml
    """
    from stackd.config import layers, models, policy_file
    from stackd.policy.model import Policy

    values = policy_file.values(file)
    alone = Policy().changed(values)
    if alone.models != Policy().models and (problems := models.reader(alone)[1]):
        raise UserError("\n".join(f"{file}: {problem}" for problem in problems))
    click.echo(printable(f"{file} is valid, and sets {plural(len(values), 'key')}."))
    project = paths.project_root(Path.cwd())
    if file.resolve() == paths.project_policy(project).resolve():
        _warn(layers.load(project).warnings)


@policy.command()
@click.argument(
    "preset",
    type=click.Choice(["default", "cautious", "unattended"], case_sensitive=False),
    default="default",
)
@click.option("--project", is_flag=True, help="Write this project's policy instead of your own.")
def init(preset: str, project: bool) -> None:
    """Start a policy file, and its test cases, from a shipped one. Nothing is overwritten.

    \b
    Example:
      stackd policy init unattended --project
    """
    from stackd.config import presets

    for path in presets.copy(preset, paths.project_root(Path.cwd()) if project else None):
        click.echo(printable(f"Wrote {path}"))
    if project:
        click.echo("Edit it, then run stackd trust. Until then it can only tighten your policy.")


@policy.command()
def schema() -> None:
    """Print the JSON Schema of a policy file, for an editor's completion and checks.

    \b
    Example:
      stackd policy schema > ~/.config/stackd/policy.schema.json
    """
    from stackd.config import writing

    click.echo(writing.json_schema(), nl=False)


policy.add_command(test)


@click.command()
@click.option("--yes", is_flag=True, help="Accept the file without asking.")
def trust(yes: bool) -> None:
    """Read this project's policy, and let it run commands and loosen your own.

    Any later change to the file needs your trust again.

    \b
    Example:
      stackd trust
    """
    from stackd.config import layers, policy_file, writing
    from stackd.config import trust as records

    project = paths.project_root(Path.cwd())
    path = layers.project_file(project)
    content = policy_file.read(path)
    if content is None:
        raise UserError(f"There is no {path} to trust. To make one: stackd policy init --project")
    values = policy_file.parse(path, content)
    click.echo(printable(f"{path}:\n\n{content.decode('utf-8-sig').strip()}\n"))
    # Repeated by the question, so that a long file cannot scroll them out of sight.
    for command in filter(None, (*values.get("checks.commands", ()), values.get("notify.command"))):
        click.echo(printable(f"It runs: {writing.literal(command)}"))
    if records.is_trusted(project, content):
        click.echo("You trust this file already.")
        return
    if not yes:
        if not sys.stdin.isatty():
            raise UserError("There is no terminal to ask in. To accept the file, add --yes.")
        click.confirm("Trust this file?", abort=True)
    records.grant(project, content)
    click.echo("Trusted, until the file changes.")


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        click.echo(printable(f"Warning: {warning}"), err=True)
