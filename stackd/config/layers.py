"""The policy in force: built-in, then the user's file, then the project's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stackd import paths
from stackd.config import mistakes, policy_file, trust
from stackd.config.keys import value_of
from stackd.config.untrusted import USER_ONLY, rule_for
from stackd.policy.model import Policy


@dataclass(frozen=True)
class Loaded:
    policy: Policy
    files: list[Path]
    """Every file whose change matters, whether or not it exists."""
    warnings: list[str]


def sources(project: Path | None) -> list[Path]:
    """The files that `load` reads. They are worth watching also while one of them is broken."""
    own = [paths.project_policy(project), trust.record(project)] if project else []
    return [paths.user_policy(), *own]


def load(project: Path | None) -> Loaded:
    """Raises UserError for a broken file. The environment is each session's own, and not here."""
    user_file = paths.user_policy()
    policy = laid_over(Policy(), policy_file.parse(user_file, policy_file.read(user_file) or b""))
    warnings: list[str] = []
    if project and (content := policy_file.read(paths.project_policy(project))):
        values, warnings = _from_project(project, content, policy)
        try:
            policy = laid_over(policy, values)
        except ValidationError as error:
            clashes = [f"together with {user_file}, {p}" for p in mistakes.wrong_values(error)]
            raise mistakes.refusal(paths.project_policy(project), clashes) from None
    models = [Path(name) for name in policy.models.model_dump().values() if name]
    return Loaded(policy, [*sources(project), *models], warnings)


def laid_over(policy: Policy, values: dict[str, Any]) -> Policy:
    """A later layer replaces every value but the checks, to which it can only add."""
    commands = dict.fromkeys((*policy.checks.commands, *values.get("checks.commands", ())))
    return policy.changed({**values, "checks.commands": tuple(commands)})


def _from_project(project: Path, content: bytes, below: Policy) -> tuple[dict[str, Any], list[str]]:
    path = paths.project_policy(project)
    trusted = trust.is_trusted(project, content)
    values, misplaced, withheld = {}, [], []
    for key, value in policy_file.parse(path, content).items():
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
