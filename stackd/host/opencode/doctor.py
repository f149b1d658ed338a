"""`doctor`'s checks of OpenCode and the plugin."""

import re
from pathlib import Path

from stackd.host.interface import Results
from stackd.host.opencode import install, old_plugin
from stackd.text import one_line

_OTHER_LOOPS = re.compile(
    r"(?i)oh-my-open(?:code|agent)|(?<![a-z])(?:ralph|goal|auto-?continue)(?![a-z])"
)


def plugin(project: Path) -> Results:
    copies = install.copies(project)
    if not copies:
        yield "problem", "The plugin is not installed for this project.", "Run `stackd install`."
    for copy in copies:
        flag = "" if copy.folder == install.user_folder() else " --project"
        found = f"Version {copy.version} in {copy.folder}"
        if copy.current:
            yield "ok", f"{found}.", ""
        else:
            fix = f"Run `stackd install{flag}`, and restart OpenCode."
            yield "problem", f"{found} is not what this stackd would install.", fix


def rivals(project: Path) -> Results:
    old = old_plugin.find(project)
    for sentences in old:
        text, _, fix = sentences.partition(". ")
        yield "problem", f"{text}, and has the same tools.", fix
    folders = install.folders(project)
    files = [f for d in folders for name in ("plugin", "plugins") for f in d.glob(f"{name}/*")]
    plugins = [*old_plugin.listed(project), *((file.parent, file.name) for file in files)]
    loops = [(place, name) for place, name in plugins if _OTHER_LOOPS.search(name)]
    for place, name in loops:
        text = f"By its name, the plugin {one_line(name)} also continues sessions."
        yield "warning", text, f"Turn its loop off, or remove it from {place}."
    if not old and not loops:
        yield "ok", "No other plugin that continues sessions was found.", ""
