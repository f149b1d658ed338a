"""`doctor`'s checks of OpenCode and the plugin."""

import re
import shutil
import subprocess
from pathlib import Path

from stackd.host.interface import Results
from stackd.host.opencode import install, old_plugin
from stackd.text import one_line

# For each major version of OpenCode: the oldest release that is tested, and its npm package.
_HOSTS = {1: (19, "opencode-ai"), 2: (2, "@opencode/cli")}
_OTHER_LOOPS = re.compile(
    r"(?i)oh-my-open(?:code|agent)|(?<![a-z])(?:ralph|goal|auto-?continue)(?![a-z])"
)
_HOST_SECONDS = 30


def program(project: Path) -> Results:
    reinstall = "Run `npm install -g opencode-ai`."
    program = shutil.which("opencode")
    if program is None:
        yield "problem", "There is no `opencode` on PATH.", reinstall
        return
    try:
        done = subprocess.run(
            [program, "--version"], input=b"", capture_output=True, timeout=_HOST_SECONDS
        )
    except subprocess.TimeoutExpired:
        yield "problem", f"`{program} --version` did not answer in {_HOST_SECONDS} s.", reinstall
        return
    version = re.search(r"(\d{1,4})\.(\d{1,4})\.\d{1,6}", done.stdout.decode(errors="replace"))
    if version is None:
        said = one_line(done.stderr.decode(errors="replace"), 200)
        yield "problem", f"`{program} --version` gave no version. {said}".strip(), reinstall
        return
    major, found = int(version[1]), f"OpenCode {version[0]} at {program}"
    oldest, package = _HOSTS.get(major, _HOSTS[1])
    if major > max(_HOSTS):
        yield "warning", f"{found} is newer than this stackd knows.", "Upgrade stackd."
    elif major not in _HOSTS or int(version[2]) < oldest:
        fix = f"Run `npm install -g {package}`."
        yield "warning", f"{found} is older than any that stackd is tested with.", fix
    else:
        yield "ok", f"{found}.", ""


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
