"""Looking over an installation. It changes nothing, and starts no daemon and no session."""

import asyncio
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from stackd import __version__, paths
from stackd.client import status
from stackd.config import layers, models, vocabulary
from stackd.errors import UserError
from stackd.host import install, old_plugin
from stackd.policy.environment import overrides
from stackd.redact import redact
from stackd.store.history import History
from stackd.text import one_line, plural

Status = Literal["ok", "warning", "problem"]
_Results = Iterator[tuple[Status, str, str]]

# For each major version of OpenCode: the oldest release that is tested, and its npm package.
_HOSTS = {1: (19, "opencode-ai"), 2: (2, "@opencode/cli")}
_OTHER_LOOPS = re.compile(
    r"(?i)oh-my-open(?:code|agent)|(?<![a-z])(?:ralph|goal|auto-?continue)(?![a-z])"
)
_HOST_SECONDS = 30


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    """With a warning stackd works, though perhaps not as you expect. With a problem it does not."""
    text: str
    fix: str


def examine(project: Path) -> list[Finding]:
    findings: list[Finding] = []
    for name, check in _CHECKS.items():
        try:
            results = list(check(project))
        except (UserError, OSError) as error:
            results = [("problem", str(error), "Put that right, and run `stackd doctor` again.")]
        for level, text, fix in results:
            # The daemon repeats what the policy check has found.
            if name != "daemon" or not any(finding.text in text for finding in findings):
                findings.append(Finding(name, level, redact(text), fix))
    return findings


def _host(project: Path) -> _Results:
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


def _plugin(project: Path) -> _Results:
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


def _policy(project: Path) -> _Results:
    try:
        loaded = layers.load(project)
    except UserError as error:
        yield "problem", str(error), "Edit the file. `stackd policy check FILE` tests it."
        return
    values, problems = overrides(os.environ)
    policy = loaded.policy.changed(values)
    checks = plural(len(policy.checks.commands), "check")
    yield "ok", f"The level is {policy.autonomy.level}, with {checks} from policy files.", ""
    for warning in loaded.warnings:
        own = str(paths.user_policy()) in warning
        yield "warning", warning, "Move those keys there." if own else "Run `stackd trust`."
    for problem in problems:
        yield "warning", problem, "Correct the variable, or unset it."
    for problem in models.reader(policy)[1]:
        yield "warning", problem, "Correct the file, or take it out of [models]."


def _daemon(project: Path) -> _Results:
    state = status.gather()
    restart = "Run `stackd stop`. The plugin starts a new one."
    if state["pid"] is None:
        yield "ok", "Not running. The plugin starts it when it is needed.", ""
        return
    if "version" not in state:
        yield "problem", f"The daemon (pid {state['pid']}) does not answer.", restart
        return
    if state["version"] == __version__:
        yield "ok", f"Version {__version__} is running (pid {state['pid']}).", ""
    else:
        yield "warning", f"Version {state['version']} is running, not {__version__}.", restart
    if state.get("paused"):
        yield "warning", "The fleet has paused every project.", "Run `stackd resume`."
    log = "`journalctl --user -u stackd`" if state["systemd"] else paths.state_dir() / "stackd.log"
    # Its credentials and id are its own, so the broker may take this shell and not the daemon.
    if trouble := state.get("fleet", {}).get("trouble"):
        text = f"The daemon is not connected to the broker ({trouble})."
        yield "warning", text, f"Check [fleet], and the daemon's STACKD_MQTT_*. {log} has more."
    for problem in state["problems"]:
        yield "warning", problem, f"Put that right. {log} has more."


def _store(project: Path) -> _Results:
    place = next(p for p in (paths.state_dir(), *paths.state_dir().parents) if p.exists())
    if not place.is_dir() or not os.access(place, os.W_OK | os.X_OK):
        fix = "Make it a folder that you may write, or set XDG_STATE_HOME."
        yield "problem", f"The daemon cannot write in {place}.", fix
        return
    try:
        with History.open() as history:
            known = plural(len(history.projects()), "project")
    except UserError as error:
        fix = "If it is corrupt, run `stackd stop` and `stackd start`, which set it aside."
        yield "problem", str(error), fix
    else:
        yield "ok", f"{known} in {paths.database()}.", ""


def _vocabulary(project: Path) -> _Results:
    if vocabulary.present():
        yield "ok", "Tokens are counted with tiktoken.", ""
    else:
        text = "The vocabulary is missing or damaged, so tokens are estimated, on the high side."
        yield "warning", text, "Run `stackd install` while you are online."


def _broker(project: Path) -> _Results:
    try:
        fleet = layers.load(None).policy.fleet
    except UserError:
        return
    if not fleet.broker:
        yield "ok", "None is set, so there is no fleet.", ""
        return
    from stackd.fleet import console

    try:
        asyncio.run(console.probe(fleet))
    except UserError as error:
        fix = f"Start the broker, or correct [fleet] in {paths.user_policy()}."
        yield "problem", str(error), fix
    else:
        yield "ok", f"{fleet.broker} takes connections.", ""


def _rivals(project: Path) -> _Results:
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


_CHECKS: dict[str, Callable[[Path], _Results]] = {
    "host": _host,
    "plugin": _plugin,
    "policy": _policy,
    "daemon": _daemon,
    "store": _store,
    "vocabulary": _vocabulary,
    "broker": _broker,
    "rivals": _rivals,
}
