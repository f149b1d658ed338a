"""A throw-away home and git project, in which OpenCode talks only to the scripted model."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from stackd.host.scripted.request import Wire

_SWITCHED_OFF = (
    "AUTOUPDATE",
    "MODELS_FETCH",
    "DEFAULT_PLUGINS",
    "LSP_DOWNLOAD",
    "CLAUDE_CODE",
    "EXTERNAL_SKILLS",
    "FREE_MODELS",
)
_PACKAGES = {"openai": "@ai-sdk/openai-compatible", "anthropic": "@ai-sdk/anthropic"}


def config(model_url: str, wire: Wire = "openai") -> dict[str, Any]:
    """OpenCode's configuration, with the models `scripted/main` and `scripted/other`."""
    high = {"reasoningEffort": "high"} if wire == "openai" else {"effort": "high"}
    model = {
        "tool_call": True,
        "limit": {"context": 200_000, "output": 8_000},
        "variants": {"high": high},
    }
    provider = {
        "npm": _PACKAGES[wire],
        "options": {"baseURL": model_url, "apiKey": "none"},
        "models": {name: {"name": name, **model} for name in ("main", "other")},
    }
    return {
        "provider": {"scripted": provider},
        "enabled_providers": ["scripted"],
        "model": "scripted/main",
        "small_model": "scripted/main",
        "permission": {"edit": "allow", "bash": "allow"},
        "lsp": False,
        "formatter": False,
        "snapshot": False,
    }


def environment(root: Path, path: str) -> dict[str, str]:
    """Make the folders under `root`, and an environment that leads nowhere else."""
    for name in ("home", "run", "tmp", "project"):
        (root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
    settle(root / "home" / ".config" / "opencode")
    return {
        "PATH": path,
        "HOME": str(root / "home"),
        "XDG_RUNTIME_DIR": str(root / "run"),
        "TMPDIR": str(root / "tmp"),
        "PWD": str(root / "project"),
        "LANG": os.environ.get("LANG", "C.UTF-8"),
        **{f"OPENCODE_DISABLE_{name}": "1" for name in _SWITCHED_OFF},
    }


def settle(folder: Path) -> None:
    """Keep OpenCode 1 from installing its plugin package into this config folder at start."""
    listed = {"dependencies": {"@opencode-ai/plugin": "*"}}
    (folder / "node_modules").mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text(json.dumps(listed))
    (folder / "package-lock.json").write_text(json.dumps({"packages": {"": listed}}))


def make_project(folder: Path, files: dict[str, str], env: dict[str, str]) -> None:
    """A git repository with one commit, which holds `files`."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    author = ("-c", "user.name=stackd", "-c", "user.email=stackd@localhost")
    for args in (("init",), ("add", "."), (*author, "commit", "--allow-empty", "-m", "Start")):
        subprocess.run(["git", *args], cwd=folder, env=env, check=True, capture_output=True)
