"""`doctor`'s checks of OpenCode and the plugin."""

import re
from collections.abc import Iterator
from pathlib import Path

from stackd.host.interface import Results
from stackd.host.opencode import config, install, old_plugin, places
from stackd.text import one_line

_OTHER_LOOPS = re.compile(
    r"(?i)oh-my-open(?:code|agent)|(?<![a-z])(?:ralph|goal|auto-?continue)(?![a-z])"
)


def plugin(project: Path, folders: list[Path]) -> Results:
    """`folders` are the config folders that OpenCode reads in this project."""
    copies = install.copies(folders)
    if not copies:
        text = f"The plugin is not installed in {' or '.join(map(str, folders))}."
        yield "problem", text, "Run `stackd install`."
    for copy in copies:
        flag = " --project" if copy.folder == places.project_folder(project) else ""
        found = f"Version {copy.version} in {copy.folder}"
        if copy.current:
            yield "ok", f"{found}.", ""
        else:
            fix = f"Run `stackd install{flag}`, and restart OpenCode."
            yield "problem", f"{found} is not what this stackd would install.", fix
    for text, fix in obstacles(project, folders):
        yield "problem", text, fix


def obstacles(project: Path, folders: list[Path]) -> Iterator[tuple[str, str]]:
    """What keeps OpenCode from loading an installed plugin, each with its fix."""
    if places.is_set("OPENCODE_PURE"):
        yield "OPENCODE_PURE is set, so OpenCode loads no plugin.", "Unset it."
    unread = [places.project_folder(project)] if (variable := places.ignores_projects()) else []
    if install.copies(unread) and not install.copies(folders):
        text = f"{variable} is set, so OpenCode does not load this project's install."
        yield text, "Unset it, or run `stackd install`."
    for place, name in config.listed([*folders, project]):
        if name in ("-stackd", "-*"):
            yield f'"{name}" in {place} turns the plugin off.', "Take it out."


def rivals(project: Path, folders: list[Path]) -> Results:
    old = old_plugin.find(project, folders)
    for sentences in old:
        text, _, fix = sentences.partition(". ")
        yield "problem", f"{text}, and has the same tools.", fix
    files = [f for d in folders for name in ("plugin", "plugins") for f in d.glob(f"{name}/*")]
    plugins = [*config.listed([*folders, project]), *((str(f.parent), f.name) for f in files)]
    loops = [(at, name) for at, name in plugins if _OTHER_LOOPS.search(name) and name[0] != "-"]
    for place, name in loops:
        text = f"By its name, the plugin {one_line(name)} also continues sessions."
        yield "warning", text, f"Turn its loop off, or remove it from {place}."
    if not old and not loops:
        yield "ok", "No other plugin that continues sessions was found.", ""
