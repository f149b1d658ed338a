"""One round of a task's agent: `stackd run` in a process of its own, in the task's worktree."""

import os
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from stackd.client import locks
from stackd.client.launch import isolated
from stackd.errors import UserError
from stackd.events.outbound import Decision
from stackd.events.reasons import Reason
from stackd.host.headless import runner
from stackd.host.headless.activity import Activity, Said, Task
from stackd.host.headless.result import Result
from stackd.host.headless.transcript import Transcript
from stackd.host.plan.worktrees import Cancelled
from stackd.plans import store
from stackd.redact import redact
from stackd.text import tail
from stackd.workspace.git import environment

_ORDER, _REPORT, _LOCK = "order.json", "report.json", "worker.lock"
_NOTES = "STACKD_WORKER_NOTES"
_ENDING_SECONDS = 20
_TASK = TypeAdapter(Task)


class Report(BaseModel):
    result: Result
    last_words: str = ""


def work(
    task: Task, folder: Path, env: dict[str, str], notes: Path, stop: threading.Event
) -> Report:
    """Run the task until it ends or `stop` is set. `notes` is its own folder in the store."""
    if stop.is_set():
        raise Cancelled
    store.write(notes / _ORDER, _TASK.dump_json(task).decode())
    # The worker inherits the lock, so it is held for just as long as the worker lives.
    if (lock := locks.acquire(notes / _LOCK, 1)) is None:
        raise UserError(f"An earlier worker in {folder} has not ended.")
    with os.fdopen(lock, "wb", 0) as held, (notes / store.LOG).open("ab") as log:
        held.truncate(0)
        child = subprocess.Popen(
            isolated("stackd.host.plan.worker_start", "main"),
            cwd=folder,
            env={**environment(), **env, "PWD": str(folder), _NOTES: str(notes)},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[lock],
            start_new_session=True,
        )
        held.write(b"%d" % child.pid)
    while child.poll() is None and not stop.wait(0.05):
        pass
    try:
        child.communicate(timeout=_ENDING_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
    if report := take_report(notes):
        return report
    if stop.is_set():
        raise Cancelled
    summary = f"Its worker died with status {child.returncode}. See {notes / store.LOG}"
    return Report(result=Result.of(Reason.HOST_ERROR, summary))


def take_report(notes: Path) -> Report | None:
    """What the latest worker left. It is given only once."""
    try:
        return Report.model_validate_json((notes / _REPORT).read_bytes())
    except (OSError, ValueError):
        return None
    finally:
        for name in (_REPORT, _ORDER):
            (notes / name).unlink(missing_ok=True)


def end_leftover(notes: Path) -> None:
    """Wait for the worker of a run that was killed. It ends by itself, unless it hangs."""
    lock = notes / _LOCK
    if not locks.wait_until(lambda: not locks.is_held(lock), _ENDING_SECONDS):
        with suppress(ValueError, ProcessLookupError):
            os.kill(int(lock.read_bytes()), signal.SIGKILL)
        locks.wait_until(lambda: not locks.is_held(lock), _ENDING_SECONDS)


class _Log(Transcript):
    last_words = ""

    def show(self, item: Activity | Decision) -> None:
        if isinstance(item, Said):
            self.last_words = item.text
        super().show(item)

    def line(self, who: str, colour: str, text: str, bold: bool = False, dim: bool = False) -> None:
        super().line(who, colour, redact(text), bold, dim)

    def ending(self, result: Result, hint: str) -> None:
        """The plan says how to go on."""
        super().ending(result, "")


def main() -> None:
    """The worker itself. However the plan's process ends, our stdin closes, and we end too."""

    def end_with_the_plan() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with_the_plan, daemon=True).start()
    notes, log = Path(os.environ.pop(_NOTES)), _Log(to_stderr=True)
    result = runner.run(_TASK.validate_json((notes / _ORDER).read_bytes()), log)
    report = Report(result=result, last_words=tail(redact(log.last_words), 2000))
    result.summary = redact(result.summary)
    result.question = result.question and redact(result.question)
    result.evidence = list(map(redact, result.evidence))
    result.refused = list(map(redact, result.refused))
    store.write(notes / _REPORT, report.model_dump_json())
