"""Settings with which OpenCode talks only to the scripted model."""

import json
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
        "cost": {"input": 1, "output": 1},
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


def offline(home: Path) -> dict[str, str]:
    """Keep it from fetching anything, and give the variables for that."""
    settle(home / ".config" / "opencode")
    return {f"OPENCODE_DISABLE_{name}": "1" for name in _SWITCHED_OFF}


def settle(folder: Path) -> None:
    """Keep OpenCode 1 from installing its plugin package into this config folder at start."""
    listed = {"dependencies": {"@opencode-ai/plugin": "*"}}
    (folder / "node_modules").mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text(json.dumps(listed))
    (folder / "package-lock.json").write_text(json.dumps({"packages": {"": listed}}))
