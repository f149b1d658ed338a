"""Starting a policy file from one of the shipped ones."""

import os
import re
from pathlib import Path

from stackd import paths
from stackd.assets import ASSETS
from stackd.config.untrusted import USER_ONLY, rule_for
from stackd.errors import UserError


def copy(name: str, project: Path | None) -> list[Path]:
    """Write the preset as the project's policy, or else the user's, with its cases beside it."""
    target = paths.project_policy(project) if project else paths.user_policy()
    if os.path.lexists(target):
        raise UserError(f"{target} exists already. Edit it, or move it away first.")
    preset = ASSETS / "policies" / f"{name}.toml"
    text = preset.read_text(encoding="utf-8")
    files = {target: _for_a_project(text) if project else text}
    cases, beside = preset.with_suffix(".cases.toml"), target.with_suffix(".cases.toml")
    if not os.path.lexists(beside):
        files[beside] = cases.read_text(encoding="utf-8")
    target.parent.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        with path.open("x", encoding="utf-8") as file:
            file.write(content)
    return list(files)


def _for_a_project(text: str) -> str:
    """The preset less the tables that only the user's file may hold. A blank line ends each."""
    kept = [
        block
        for block in text.rstrip().split("\n\n")
        if all(rule_for(table) is not USER_ONLY for table in re.findall(r"(?m)^\[(\w+)", block))
    ]
    return "\n\n".join(kept) + "\n"
