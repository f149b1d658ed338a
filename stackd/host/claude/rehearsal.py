"""Settings with which Claude Code talks only to the scripted model."""

import json
from pathlib import Path

_KEY = "scripted"
_SWITCHED_ON = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_ENABLE_TODO_TOOLS",
    "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_AUTOUPDATER",
)


def prepare(home: Path, model_url: str) -> dict[str, str]:
    """Write the settings of a user who allows edits and commands, and give the variables to add."""
    permissions = {"defaultMode": "acceptEdits", "allow": ["Bash"]}
    state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [_KEY]}}
    (home / ".claude").mkdir(parents=True, exist_ok=True)
    (home / ".claude" / "settings.json").write_text(json.dumps({"permissions": permissions}))
    (home / ".claude.json").write_text(json.dumps(state))
    return dict.fromkeys(_SWITCHED_ON, "1") | {
        "ANTHROPIC_BASE_URL": model_url.removesuffix("/v1"),
        "ANTHROPIC_API_KEY": _KEY,
        "CLAUDE_CODE_MAX_RETRIES": "0",
        # This gives it the tool that takes the whole list, as scripts do.
        "CLAUDE_CODE_ENABLE_TASKS": "0",
    }
