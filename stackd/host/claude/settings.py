"""Where Claude Code keeps its settings."""

import os
from pathlib import Path

from stackd.config import worktrees


def user_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def project_key(project: Path) -> str:
    """In the state file, a git worktree goes by its main checkout."""
    return str(worktrees.main_checkout(project) or project)


def state_file() -> Path:
    """Claude Code's own file, which lists the MCP servers of the user and of each project."""
    return (user_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
