"""Looking over an installation. It changes nothing, and starts no daemon and no session."""

import asyncio
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from stackd import __version__, host, paths
from stackd.client import status
from stackd.config import layers, models, vocabulary
from stackd.errors import UserError
from stackd.host.headless import process
from stackd.host.interface import Host, Results, Status
from stackd.policy.environment import overrides
from stackd.redact import redact
from stackd.store.history import History
from stackd.text import plural

_ROOM_NEEDED = 2**20
_DAMAGE_LISTED = 20


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    """With a warning stackd works, though perhaps not as you expect. With a problem it does not."""
    text: str
    fix: str


def examine(project: Path, only: str | None = None) -> list[Finding]:
    """With `only`, of that host. Otherwise of each that has stackd, or else of the default."""
    hosts = [host.named(name) for name in host.NAMES]
    wanted = [each for each in hosts if each.name == only or (not only and each.installs(project))]
    wanted = wanted or [next((each for each in hosts if each.on_path), hosts[0])]
    checks = [
        check
        for each in wanted
        for check in ({"host": partial(_program, each)} | each.checkups()).items()
    ]
    others = [each for each in hosts if each.on_path and each not in wanted and not only]
    checks += [("hosts", partial(_unused, each)) for each in others]
    findings: list[Finding] = []
    for name, check in [*checks, *_CHECKS.items()]:
        try:
            results = list(check(project))
        except (UserError, OSError) as error:
            results = [("problem", str(error), "Put that right, and run `stackd doctor` again.")]
        for level, text, fix in results:
            # The daemon repeats what the checks of the policy and the store have found.
            if name != "daemon" or not any(finding.text in text for finding in findings):
                findings.append(Finding(name, level, redact(text), fix))
    return findings


def _program(this: Host, project: Path) -> Results:
    try:
        path, version = process.find(this)
    except UserError as error:
        fix = f"Run `npm install -g {this.package}`."
        yield "problem", str(error).partition(" Install it:")[0], fix
        return
    found = f"{this.title} {'.'.join(map(str, version))} at {path}"
    oldest, package = next((o for o in this.oldest if o[0][0] >= version[0]), ((), ""))
    if not oldest:
        yield "warning", f"{found} is newer than this stackd knows.", "Upgrade stackd."
    elif version < oldest:
        fix = f"Run `npm install -g {package}`."
        yield "warning", f"{found} is older than any that stackd is tested with.", fix
    else:
        yield "ok", f"{found}.", ""


def _unused(other: Host, project: Path) -> Results:
    command = f"stackd install --host {other.name}"
    yield "ok", f"{other.title} is here too, and is not supervised. `{command}` adds it.", ""


def _policy(project: Path) -> Results:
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


def _daemon(project: Path) -> Results:
    state = status.gather()
    restart = "Run `stackd stop`. The host starts a new one."
    if state["pid"] is None:
        yield "ok", "Not running. The host starts it when it is needed.", ""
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
    if not state.get("writable", True):
        fix = "Make room on that disk. Until then, nothing is supervised."
        yield "problem", state["problems"].pop(), fix
    for problem in state["problems"]:
        yield "warning", problem, f"Put that right. {log} has more."


def _store(project: Path) -> Results:
    place = next(p for p in (paths.state_dir(), *paths.state_dir().parents) if p.exists())
    if not place.is_dir() or not os.access(place, os.W_OK | os.X_OK):
        fix = "Make it a folder that you may write, or set XDG_STATE_HOME."
        yield "problem", f"The daemon cannot write in {place}.", fix
        return
    try:
        _try_writing(place)
    except OSError as error:
        fix = (
            "Make room on that disk, or make the file writable. Until then, nothing is supervised."
        )
        yield "problem", f"The store in {place} cannot be written: {error}.", fix
        return
    try:
        with History.open() as history:
            known, damaged = plural(len(history.projects()), "project"), history.damage()
    except UserError as error:
        fix = "If it is corrupt, run `stackd stop` and `stackd start`, which set it aside."
        yield "problem", str(error), fix
    else:
        yield "ok", f"{known} in {paths.database()}.", ""
        fix = "The rest goes on. Give a task that it belonged to again. `stackd forget` deletes it."
        for sentence in damaged[:_DAMAGE_LISTED]:
            yield "warning", sentence, fix
        if more := len(damaged[_DAMAGE_LISTED:]):
            yield "warning", f"{plural(more, 'more row')} of the store cannot be read.", fix


def _try_writing(folder: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        file = Path(f"{paths.database()}{suffix}")
        # Not opened: closing a file would release this process's SQLite locks on it.
        if file.exists() and not os.access(file, os.W_OK):
            raise PermissionError(f"{file.name} is read-only")
    with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
        # Random, because a file system that compresses has room for any number of zeros.
        data = memoryview(os.urandom(_ROOM_NEEDED))
        while data:
            data = data[probe.write(data) :]
        os.fsync(probe.fileno())


def _vocabulary(project: Path) -> Results:
    if vocabulary.present():
        yield "ok", "Tokens are counted with tiktoken.", ""
    else:
        text = "The vocabulary is missing or damaged, so tokens are estimated, on the high side."
        yield "warning", text, "Run `stackd install` while you are online."


def _broker(project: Path) -> Results:
    try:
        fleet = layers.load(None).policy.fleet
    except UserError:
        return
    if not fleet.broker:
        yield "ok", "No broker is set, so there is no fleet.", ""
        return
    from stackd.fleet import console

    try:
        asyncio.run(console.probe(fleet))
    except UserError as error:
        fix = f"Start the broker, or correct [fleet] in {paths.user_policy()}."
        yield "problem", str(error), fix
    else:
        yield "ok", f"{fleet.broker} takes connections.", ""


_CHECKS: dict[str, Callable[[Path], Results]] = {
    "policy": _policy,
    "store": _store,
    "daemon": _daemon,
    "vocabulary": _vocabulary,
    "broker": _broker,
}
