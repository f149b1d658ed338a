"""Where Claude Code keeps its settings."""

import os
from pathlib import Path


def user_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def state_file() -> Path:
    """Claude Code's own file, which lists the MCP servers of the user and of each project."""
    return (user_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
