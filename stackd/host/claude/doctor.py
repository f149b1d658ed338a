"""`doctor`'s checks of Claude Code, and of stackd's place in its settings."""

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stackd.host.bridge import commands
from stackd.host.bridge.jsonfile import File
from stackd.host.claude import install, settings
from stackd.host.interface import Results
from stackd.text import one_line

_MANAGED = (
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
_OTHER_LOOPS = re.compile(r"(?i)oh-my-claude|(?<![a-z])(?:ralph|goal|auto-?continue)(?![a-z])")


def limits(project: Path) -> Results:
    text = (
        "On Claude Code, stackd cannot fold finished frames, run a check of the agent's own, or "
        "resume after a rate limit. limits.cost holds only in `stackd run`."
    )
    yield "ok", text, ""


def hooks(project: Path) -> Results:
    blocked = list(obstacles(project))
    places = install.places(project)
    if not places:
        fix = "Run `stackd install --host claude`."
        yield "problem", "stackd is not installed in Claude Code for this project.", fix
    for place in places:
        if place.current:
            yield "ok", f"The hooks are in {place.settings}.", ""
        else:
            flag = " --project" if place.project else ""
            fix = f"Run `stackd install --host claude{flag}`, and restart Claude Code."
            yield (
                "problem",
                f"The install in {place.folder} is not what this stackd would write.",
                fix,
            )
    for text, fix in blocked:
        yield "problem", text, fix


def obstacles(project: Path) -> Iterator[tuple[str, str]]:
    """What keeps installed hooks from working, each with its fix."""
    layers = _layers(project)
    for variable in ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"):
        if os.environ.get(variable, "").lower() in ("1", "true", "yes", "on"):
            yield f"{variable} is set, so Claude Code runs no hooks.", "Unset it."
    for path, values in layers:
        if {"serverName": commands.SERVER} in _listed(values.get("deniedMcpServers")):
            yield f"deniedMcpServers in {path} turns stackd's server off.", "Take that entry out."
    for key, files in (("disableAllHooks", layers), ("allowManagedHooksOnly", layers[-1:])):
        deciding = [(path, values[key]) for path, values in files if key in values]
        if deciding and deciding[-1][1] is True:
            yield f"{key} in {deciding[-1][0]} turns stackd's hooks off.", "Take it out."
    own = File(settings.state_file()).get(("projects", settings.project_key(project))) or {}
    if commands.SERVER in _listed(own.get("disabledMcpServers")):
        yield "The MCP server stackd is disabled in this project.", "Enable it with /mcp."


def rivals(project: Path) -> Results:
    found = []
    for path, values in _layers(project):
        match values:
            case {"enabledPlugins": dict(plugins)}:
                named = [name for name, on in plugins.items() if on and _OTHER_LOOPS.search(name)]
                found += [(f"the plugin {one_line(name)}", path) for name in named]
        match values:
            case {"hooks": {"Stop": groups}} if _OTHER_LOOPS.search(json.dumps(groups)):
                found.append(("a Stop hook", path))
    for what, path in found:
        text = f"By its name, {what} also continues sessions."
        yield "warning", text, f"Turn its loop off, or remove it from {path}."
    if not found:
        yield "ok", "No other plugin or hook that continues sessions was found.", ""


def _layers(project: Path) -> list[tuple[Path, dict[str, Any]]]:
    """Each file overrides those before it."""
    files = (
        install.Place(None).settings,
        project / ".claude" / "settings.json",
        install.Place(project).settings,
        Path(_MANAGED, "managed-settings.json"),
    )
    return [(path, File(path).get(())) for path in files]


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else []
