"""Where OpenCode looks for its configuration and plugins."""

import os
from collections.abc import Callable
from pathlib import Path

from stackd import paths

_NAMED = "OPENCODE_CONFIG_DIR"
_NO_PROJECT = ("OPENCODE_DISABLE_PROJECT_CONFIG", "OPENCODE_CONFIG_PROJECT_DISABLE")


def user_folder() -> Path:
    named = os.environ.get(_NAMED)
    return Path(named).absolute() if named else _usual_folder()


def user_folders(is_version_1: Callable[[], bool]) -> list[Path]:
    """OpenCode 2 reads a named folder in place of the usual one, and OpenCode 1 reads both."""
    both = user_folder().resolve() != _usual_folder().resolve() and is_version_1()
    return [user_folder(), _usual_folder()] if both else [user_folder()]


def project_folder(project: Path) -> Path:
    return project / ".opencode"


def ignores_projects() -> str:
    """The variable that keeps OpenCode from reading a project's configuration, if one is set."""
    return next(filter(is_set, _NO_PROJECT), "")


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true")


def _usual_folder() -> Path:
    return paths.config_home() / "opencode"
