"""What the workspace process does for each of the plugin's requests."""

import os
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

from stackd.paths import project_root
from stackd.workspace import handover, shell
from stackd.workspace.fingerprint import Fingerprint, Snapshot
from stackd.workspace.readonly import may_write

_RECENT_COMMANDS = 30

Result = dict[str, Any]


class Workspace:
    def __init__(self, directory: str) -> None:
        self._directory = os.path.realpath(directory)
        self._root = str(project_root(Path(self._directory)))
        folder = os.environ.get(handover.VARIABLE)
        self._run = handover.read(folder, self._root) if folder else None
        self._passes = handover.Passes(None if self._run is None else folder)
        # Steps may have gone unseen since an earlier process wrote them.
        self._passes.drop()
        self._files = Fingerprint(self._root)
        self._value: str | None = None
        self._recent: deque[int] = deque(maxlen=_RECENT_COMMANDS)
        # The files at the start of each session's turn, and the sessions that stopped since.
        self._starts: dict[str, Snapshot | None] = {}
        self._stopped: set[str] = set()
        self._last_save: tuple[object, Result] | None = None

    def hello(self) -> Result:
        folder = "" if self._directory == self._root else self._directory
        return {"project": _text(self._root), "folder": _text(folder), "run": self._run}

    def scan(self, session: str, at: str) -> Result:
        result: Result = {"files": self._note_fingerprint(self._files.scan())}
        new_turn = at == "message" and session in self._stopped
        if new_turn or self._starts.get(session) is None:
            self._starts[session] = self._files.snapshot
            self._stopped.discard(session)
        if at == "stop":
            self._stopped.add(session)
            changed = self._files.changed_since(self._starts[session])
            result["changed"] = [_text(path) for path in changed]
        return result

    def may_write(self, tool: str, text: str) -> Result:
        writes = may_write(tool, text)
        if writes:
            # The host may die before it reports the step that it asks about.
            self._passes.drop()
        return {"may_write": writes}

    def step(self, tool: str, text: str, paths: list[str], error: bool) -> Result:
        writes = may_write(tool, text)
        if writes or paths:
            self._passes.drop()
        written = [] if error else [self._locate(path) for path in paths]
        files = None
        if written:
            files = self._note_fingerprint(self._files.edited(written))
        elif writes:
            self._files.note_command()
            if tool == "bash":
                # Only the files can tell whether a repeated command is stagnation.
                files = (
                    self._note_fingerprint(self._files.scan())
                    if hash(text) in self._recent
                    else None
                )
                self._recent.append(hash(text))
        read_only = tool == "bash" and not writes
        return {"paths": [_text(path) for path in written], "read_only": read_only, "files": files}

    def save(self, task: str, session: str, at: str, protect: list[str]) -> Result:
        """Save a checkpoint, after a scan. If nothing can have changed, give the last one."""
        from stackd.workspace.checkpoints import Checkpoints

        state = (task, at, protect, self._passes.drops)
        if self._last_save and self._last_save[0] == state:
            return self._last_save[1]
        number = 0 if at == "start" else None
        saved = Checkpoints(self._root).save(task, number, session=session, protect=protect)
        self._last_save = None if saved["round"] is None else (state, saved)
        return saved

    def annotate(self, task: str, number: int, **result: Any) -> Result:
        from stackd.workspace.checkpoints import Checkpoints

        Checkpoints(self._root).annotate(task, number, **result)
        return {}

    def check(self, command: str, seconds: float, cancel: threading.Event, **how: Any) -> Result:
        """`how` is for `proving.run`."""
        from stackd.workspace import proving

        self._passes.remove(command)  # In case the process dies before the check ends.
        # Without this scan, an edit since the last one would be taken for the check's output.
        before = self._note_fingerprint(self._files.scan())
        drops, files = self._passes.drops, self._files.actual
        with self._files.ignoring_output():
            ran = proving.run(command, self._root, seconds, cancel, **how)
        if ran["status"] == "passed" and self._files.source_changed_since(files):
            # The check, or the user, changed the source meanwhile. The pass was for other files.
            with self._files.ignoring_output():
                ran = proving.run(command, self._root, seconds, cancel, **how)
        after = self._note_fingerprint(self._files.value)
        audit = ran.get("audit") or {}
        sound = ran["status"] == "passed" and not (audit.get("weakened") or audit.get("problem"))
        if sound and before is not None and after == before:
            self._passes.add(command, drops, self._files.actual_value)
        else:
            self._passes.remove(command)
        return {**ran, "wrote": self._files.actual != files}

    def wait(self, command: str, seconds: float, every_s: float, cancel: threading.Event) -> Result:
        deadline = time.monotonic() + seconds
        output = ""
        while not cancel.is_set() and (left := deadline - time.monotonic()) > 0:
            self._passes.drop()
            # A wait proves nothing, and `tail -f log | grep -m1 ready` has to end with its grep.
            ran = shell.run(command, self._root, left, cancel, pipefail=False)
            self._passes.drop()
            if may_write("bash", command):
                self._files.note_command()
            output = ran["output"] or ran["problem"] or output
            if ran["status"] in ("passed", "not_found"):
                return {"status": ran["status"], "output": ran["output"] or ran["problem"]}
            cancel.wait(min(every_s or 1, deadline - time.monotonic(), threading.TIMEOUT_MAX))
        return {"status": "aborted" if cancel.is_set() else "elapsed", "output": output}

    def outside(self, paths: list[str]) -> Result:
        places = [path for path in map(self._locate, paths) if path.startswith("/")]
        folders = [p if os.path.isdir(p) else str(Path(p).parent) for p in places]  # noqa: PTH112
        return {"folders": [_text(folder) for folder in folders]}

    def notify(self, command: str, env: dict[str, str]) -> Result:
        shell.notify(command, self._root, env)
        return {}

    def missed_a_step(self) -> None:
        """A step could not be taken in, so anything may have been written."""
        self._passes.drop()
        self._files.note_command()

    def _note_fingerprint(self, value: str | None) -> str | None:
        if value is None or value != self._value:
            self._passes.drop()
        self._value = value
        return value

    def _locate(self, path: str) -> str:
        """A path relative to the project where it lies inside it, and absolute where not."""
        named = Path(self._root, os.path.expanduser(path))  # noqa: PTH111 (Path's can raise)
        whole = Path(os.path.realpath(named))
        return str(whole.relative_to(self._root) if whole.is_relative_to(self._root) else whole)


def _text(path: str) -> str:
    """A file's name as valid Unicode, which it need not be on disk."""
    return os.fsencode(path).decode(errors="backslashreplace")
