"""The plugins that OpenCode's config files name."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_FILES = ("config.json", "opencode.json", "opencode.jsonc")
_INLINE = "OPENCODE_CONFIG_CONTENT"
_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")


def listed(folders: list[Path]) -> list[tuple[str, str]]:
    """Each plugin that is named in these folders or the environment, after the place naming it."""
    files = [str(folder / name) for folder in folders for name in _FILES]
    files += filter(None, [os.environ.get("OPENCODE_CONFIG")])
    texts = {file: read(Path(file)) for file in files} | {_INLINE: os.environ.get(_INLINE, "")}
    return [(place, name) for place, text in texts.items() for name in _plugins(text)]


def read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def _plugins(text: str) -> Iterator[str]:
    config = None
    # OpenCode itself refuses to start on a file that does not parse.
    with suppress(ValueError, RecursionError):
        config = json.loads(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))
    for key in ("plugin", "plugins"):
        entries = config.get(key) if isinstance(config, dict) else None
        for entry in entries if isinstance(entries, list) else ():
            match entry:
                case str(name) | [str(name), *_] | {"package": str(name)}:
                    yield name
