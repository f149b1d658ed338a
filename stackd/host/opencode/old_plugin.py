"""Noticing the Stack plugin, whose tools and files have the same names as stackd's."""

import re
from pathlib import Path

from stackd.host.opencode import config

_OLD_NAME = re.compile(r"(^|/)(opencode-)?stack(\.[jt]s|\.git)?(@[^/@]*|#[^/#]*|/)?$")


def find(project: Path, folders: list[Path]) -> list[str]:
    """A sentence for each place that loads it, with what to do."""
    found = []
    for folder in folders:
        for file in sorted([*folder.glob("plugin/*.[jt]s"), *folder.glob("plugins/*.[jt]s")]):
            text = config.read(file)
            if "stack_frame_push" in text and "stack_frame_pop" in text:
                found.append(f"The Stack plugin is still installed. Delete {file}.")
    return found + [
        f'The Stack plugin is still installed. Remove "{entry}" from "plugin" in {place}.'
        for place, entry in config.listed([*folders, project])
        if _OLD_NAME.search(entry)
    ]
