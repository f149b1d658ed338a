"""Putting the plugin into an OpenCode config folder, and taking it out again."""

import json
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stackd import __version__
from stackd.assets import ASSETS
from stackd.client.launch import isolated
from stackd.errors import UserError
from stackd.host import gitignore
from stackd.tools import catalog

_SOURCES = ASSETS / "plugin" / "src"
_HOME = "stackd-plugin"
_MANIFEST = f"{_HOME}/manifest.json"
_MARK = "// Written by `stackd install`. `stackd uninstall` removes it.\n"
# The files that the hosts find by themselves: the plugin, and its part in OpenCode 2's TUI.
_ENTRIES = {
    "plugins/stackd.ts": "index.ts",
    "plugins/stackd/tui.ts": "v2/tui.ts",
}


@dataclass(frozen=True)
class Copy:
    folder: Path
    version: str
    current: bool
    """It is what `stackd install` would write now."""


def copies(folders: list[Path]) -> list[Copy]:
    """The installs in these config folders."""
    found = []
    for folder in dict.fromkeys(folders):
        if any(_is_ours(folder / name) for name in _ENTRIES):
            manifest = _read_manifest(folder)
            wanted = _files(folder, manifest.get("made", []))
            current = all(_holds(folder / name, data) for name, data in wanted.items())
            found.append(Copy(folder, str(manifest.get("version", "unknown")), current))
    return found


def write(folder: Path) -> Path:
    """Install into an OpenCode config folder, and return the entry file."""
    _refuse_others_files(folder)
    needed = {parent for name in _ENTRIES for parent in (folder / name).parents}
    missing = [os.path.relpath(path, folder) for path in needed if not path.exists()]
    files = _files(folder, sorted({*missing, *_read_manifest(folder).get("made", [])}))
    for name, data in files.items():
        _put(folder / name, data)
    # The sources ignore themselves, and an entry without them would be a broken plugin.
    gitignore.add(folder / "plugins", ["stackd.ts", "stackd/"])
    for file in (folder / _HOME).rglob("*.ts"):
        if file.relative_to(folder).as_posix() not in files:
            file.unlink()
    return folder / next(iter(_ENTRIES))


def remove(folder: Path) -> bool:
    """Remove what `write` made, and say whether there was any."""
    entries = [folder / name for name in _ENTRIES if _is_ours(folder / name)]
    made = {os.path.normpath(folder / name) for name in _read_manifest(folder).get("made", [])}
    had_sources = (folder / _MANIFEST).exists()
    for entry in entries:
        entry.unlink()
    gitignore.remove(folder / "plugins")
    if had_sources:
        shutil.rmtree(folder / _HOME)
    for parent in (folder / max(_ENTRIES, key=len)).parents:
        if str(parent) in made:
            with suppress(OSError):  # It holds something else by now.
                parent.rmdir()
    return had_sources or bool(entries)


def workspace_command() -> list[str]:
    """How the plugin starts the workspace process, but for the host's directory."""
    return isolated("stackd.workspace.__main__", "main")


def _files(folder: Path, made: list[str]) -> dict[str, bytes]:
    """The files to write, in order: the manifest first, so that half an install can be removed."""
    manifest = {
        "version": __version__,
        "command": isolated("stackd.__main__", "main"),
        "workspace": workspace_command(),
        "made": made,
        **catalog.manifest(),
    }
    files = {_MANIFEST: json.dumps(manifest, indent=1).encode(), f"{_HOME}/.gitignore": b"*\n"}
    for source in sorted(_SOURCES.rglob("*.ts")):
        files[f"{_HOME}/{source.relative_to(_SOURCES).as_posix()}"] = source.read_bytes()
    for name, target in _ENTRIES.items():
        # An import is resolved from where the entry really is, which a link may put anywhere.
        real = (folder / name).parent.resolve()
        path = os.path.relpath(folder.resolve() / _HOME / target, real)
        quoted = json.dumps(path if path.startswith("../") else f"./{path}")
        files[name] = f"{_MARK}export {{ default }} from {quoted}\n".encode()
    return files


def _refuse_others_files(folder: Path) -> None:
    taken = [name for name in _ENTRIES if (folder / name).exists() and not _is_ours(folder / name)]
    if any((folder / _HOME).glob("*")) and not (folder / _MANIFEST).exists():
        taken.append(_HOME)
    if taken:
        raise UserError(f"{folder / taken[0]} was not written by stackd. Move it, and try again.")


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""


def _holds(file: Path, data: bytes) -> bool:
    """A link to the same content will not do, as its imports would be looked for elsewhere."""
    return _content(file) == data and not file.is_symlink()


def _is_ours(entry: Path) -> bool:
    return _MARK.strip().encode() in _content(entry)


def _read_manifest(folder: Path) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(manifest := json.loads(_content(folder / _MANIFEST)), dict):
            return manifest
    return {}


def _put(file: Path, data: bytes) -> None:
    """A running OpenCode 2 reloads what changes, so it must never see half a file."""
    if _holds(file, data):
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as scratch:
        draft = Path(scratch, "draft")
        draft.write_bytes(data)
        draft.replace(file)
