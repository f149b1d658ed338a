"""The policy in force: built-in, then the user's file, then the project's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stackd import paths
from stackd.config import mistakes, policy_file, trust, worktrees
from stackd.config.keys import value_of
from stackd.config.untrusted import USER_ONLY, rule_for
from stackd.policy.model import Policy


@dataclass(frozen=True)
class Loaded:
    policy: Policy
    files: list[Path]
    """Every file whose change matters, whether or not it exists."""
    warnings: list[str]
    untrusted: tuple[str, ...] = ()
    """The project's checks that do not run until `stackd trust`."""


def project_file(project: Path) -> Path:
    """The project's policy file. A git worktree without one has that of its main checkout."""
    own = paths.project_policy(project)
    main = None if own.exists() else worktrees.main_checkout(project)
    return paths.project_policy(main) if main else own


def sources(project: Path | None) -> list[Path]:
    """The files that `load` reads. They are worth watching also while one of them is broken."""
    if project is None:
        return [paths.user_policy()]
    policies = dict.fromkeys([paths.project_policy(project), project_file(project)])
    return [paths.user_policy(), *policies, *trust.records(project)]


def load(project: Path | None) -> Loaded:
    """Raises UserError for a broken file. `STACK_*` variables are applied later, per session."""
    user_file = paths.user_policy()
    policy = laid_over(Policy(), policy_file.parse(user_file, policy_file.read(user_file) or b""))
    warnings: list[str] = []
    wanted: tuple[str, ...] = ()
    if project and (content := policy_file.read(path := project_file(project))):
        written = policy_file.parse(path, content)
        wanted = written.get("checks.commands", ())
        values, warnings = _allowed(project, path, content, written, policy)
        try:
            policy = laid_over(policy, values)
        except ValidationError as error:
            clashes = [f"together with {user_file}, {p}" for p in mistakes.wrong_values(error)]
            raise mistakes.refusal(path, clashes) from None
    models = [Path(name) for name in policy.models.model_dump().values() if name]
    untrusted = tuple(command for command in wanted if command not in policy.checks.commands)
    return Loaded(policy, [*sources(project), *models], warnings, untrusted)


def laid_over(policy: Policy, values: dict[str, Any]) -> Policy:
    """A later layer replaces every value, but checks, protected files and guards add up."""
    sums = {
        key: tuple(dict.fromkeys((*value_of(policy, key), *values.get(key, ()))))
        for key in ("checks.commands", "checks.protect", "guard.commands")
    }
    return policy.changed(values | sums)


def _allowed(
    project: Path, path: Path, content: bytes, written: dict[str, Any], below: Policy
) -> tuple[dict[str, Any], list[str]]:
    """The values of a project's file that it may set, and warnings about the others."""
    trusted = trust.is_trusted(project, content)
    values, misplaced, withheld = {}, [], []
    for key, value in written.items():
        rule, current = rule_for(key), value_of(below, key)
        if value == current or (key == "checks.commands" and set(value) <= set(current)):
            continue
        if rule is USER_ONLY:
            misplaced.append(key)
        elif trusted or rule.allows(value, current):
            values[key] = value
        else:
            withheld.append(key)
    warnings = []
    if withheld:
        state = "has changed since you trusted it" if trust.record(project).exists() else ""
        warnings.append(
            f"{path} {state or 'is not trusted'}, so stackd ignores its {', '.join(withheld)}. "
            "To read and accept it, run stackd trust."
        )
    if misplaced:
        warnings.append(
            f"{path}: stackd ignores its {', '.join(misplaced)}, "
            f"which only {paths.user_policy()} may set."
        )
    return values, warnings
