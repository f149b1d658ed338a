"""Noticing the Stack plugin, whose tools and files have the same names as stackd's."""

import re
from pathlib import Path

from stackd.host.opencode.install import folders

_PLUGIN_LIST = re.compile(r'"plugins?"\s*:\s*\[([^\[\]]*)')
# A string or a comment, so that an entry that is commented out does not count.
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_OLD_NAME = re.compile(r"(^|/)(opencode-)?stack(\.[jt]s|\.git)?(@[^/@]*|#[^/#]*|/)?$")


def find(project: Path) -> list[str]:
    """A sentence for each place that loads it, with what to do."""
    found = []
    for folder in folders(project):
        for file in sorted([*folder.glob("plugin/*.[jt]s"), *folder.glob("plugins/*.[jt]s")]):
            text = _read(file)
            if "stack_frame_push" in text and "stack_frame_pop" in text:
                found.append(f"The Stack plugin is still installed. Delete {file}.")
    return found + [
        f'The Stack plugin is still installed. Remove "{entry}" from "plugin" in {file}.'
        for file, entry in listed(project)
        if _OLD_NAME.search(entry)
    ]


def listed(project: Path) -> list[tuple[Path, str]]:
    """Each plugin that a config file of OpenCode's names, with that file."""
    names = ("opencode.json", "opencode.jsonc")
    files = [folder / name for folder in (*folders(project), project) for name in names]
    return [(file, entry) for file in files for entry in _plugins(_read(file))]


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def _plugins(config: str) -> list[str]:
    bare = _TOKEN.sub(lambda token: token[0] if token[0].startswith('"') else "", config)
    return [
        entry.strip('"') for items in _PLUGIN_LIST.findall(bare) for entry in _TOKEN.findall(items)
    ]
