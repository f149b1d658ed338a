"""`stackd policy test`."""

from pathlib import Path

import click

from stackd import paths
from stackd.errors import UserError
from stackd.text import one_line, plural


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
def test(file: Path | None) -> None:
    """Run the cases in NAME.cases.toml against the policy NAME.toml beside it.

    The policy is tested alone, over the built-in defaults. With no FILE, your own policy and the
    project's are tested, where they have cases. The exit status is 1 when a case fails.

    \b
    Example:
      stackd policy test
      stackd policy test policies/cautious.toml
    """
    from stackd.config import layers, policy_file
    from stackd.lab.cases import file as case_file
    from stackd.lab.cases.runner import failure
    from stackd.lab.player import Variant
    from stackd.policy.model import Policy

    own = [paths.user_policy(), paths.project_policy(paths.project_root(Path.cwd()))]
    pairs = [case_file.pair(path) for path in ([file] if file else own)]
    present = [(policy, cases) for policy, cases in pairs if file or cases.exists()]
    if not present:
        places = " or ".join(str(cases) for _, cases in pairs)
        raise UserError(f"There are no cases yet. Write them in {places}; see docs/tuning.md.")
    passed = failed = 0
    for policy, cases in present:
        variant = Variant(layers.laid_over(Policy(), policy_file.values(policy)), fixed=True)
        click.echo(one_line(str(cases), 400))
        for case in case_file.read(cases):
            lines = failure(case, variant, cases)
            passed, failed = passed + (not lines), failed + bool(lines)
            click.echo(f"  {'FAIL' if lines else 'ok':<4}  {one_line(case.name)}")
            for line in lines:
                click.echo(f"        {line}")
        for warning in variant.warnings:
            click.echo(one_line(warning, 400), err=True)
    click.echo(f"{plural(passed, 'case')} passed, {failed:,} failed.")
    if failed:
        raise SystemExit(1)
