"""One run, from its checks on the way in to its exit status."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stackd import client, paths
from stackd.config import layers
from stackd.errors import UserError
from stackd.events.inbound import WHOLE_PROJECT
from stackd.events.outbound import Outcome
from stackd.host import install
from stackd.host.headless import process
from stackd.host.headless.activity import Task
from stackd.host.headless.follower import Follower, Result
from stackd.host.headless.opencode1 import OpenCode1
from stackd.host.headless.opencode2 import OpenCode2
from stackd.host.headless.transcript import Transcript
from stackd.policy.values import check_command
from stackd.store.history import History

# 2 is a mistake in the command line.
EXIT_STATUS: dict[Outcome, int] = {
    "done": 0,
    "error": 1,
    "needs_you": 3,
    "stuck": 4,
    "limit": 5,
    "stopped": 6,
}
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_NOTIFY_SECONDS = 1


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        self.signal = signal.Signals(number)


def run(task: Task, out: Transcript) -> tuple[Result, int]:
    """The result, which has been printed, and the exit status."""
    project = paths.project_root(Path.cwd())
    check = all_of([*filter(str.strip, [os.environ.get("STACK_CHECK", "")]), *task.checks])
    program, version = process.find()
    if not install.copies(project):
        raise UserError("stackd is not installed in OpenCode. Run `stackd install` first.")
    policy = layers.load(project).policy
    client.ensure()
    # OpenCode believes PWD over its real working directory.
    own = {"STACK_AUTONOMY_LEVEL": "auto", "STACK_CHECK": check, "PWD": str(Path.cwd())}
    host = (OpenCode1 if version < 2 else OpenCode2)(program, {**os.environ, **own})
    follower = Follower(host, str(project), policy, out)
    try:
        with _closing(host):
            host.start(task)
            result = _with_refusals(follower.follow(), follower.refusals, bool(check))
            if policy.notify.command:
                # The plugin starts it on hearing the outcome, so its host must live until then.
                time.sleep(_NOTIFY_SECONDS)
        status = EXIT_STATUS[result.outcome]
    except Interrupted as interruption:
        result = Result("stopped", "interrupted", f"Interrupted by {interruption.signal.name}.")
        status = 128 + interruption.signal
    result.session = host.session
    out.ending(result.outcome, result.summary, result.evidence)
    if result.session and result.outcome != "done":
        out.line("", "", f'To go on: stackd run --session {result.session} "MESSAGE"', dim=True)
    return result, status


def latest_session() -> str:
    with History.open() as history:
        rows = history.sessions(str(paths.project_root(Path.cwd())))
    for row in rows:
        if row.parent is None and row.id != WHOLE_PROJECT:
            return row.id
    raise UserError("stackd has seen no session in this project. Leave out --continue.")


def all_of(commands: list[str]) -> str:
    """One shell command that passes when each of these does."""
    try:
        commands = list(dict.fromkeys(map(check_command, commands)))
    except ValueError as error:
        raise UserError(f"A check cannot be used: {error}.") from None
    if len(commands) == 1:
        return commands[0]
    # A comment or a here-document would swallow a bracket on its own line.
    return " && ".join(f"( {c}\n)" if "#" in c or "\n" in c else f"( {c} )" for c in commands)


def _with_refusals(result: Result, refusals: list[str], checked: bool) -> Result:
    """After a refusal the person is needed, unless a check shows that the work got done anyway."""
    if not refusals:
        return result
    refusals = list(dict.fromkeys(refusals))
    if result.outcome in ("error", "limit") or (result.outcome == "done" and checked):
        result.evidence += refusals
        return result
    return Result("needs_you", "unanswered", "Nobody was there to answer.", refusals)


@contextmanager
def _closing(host: process.OpenCode) -> Iterator[None]:
    """Turn the first signal into `Interrupted`, and let no later one cut the clean-up short."""
    closing = False

    def interrupt(number: int, _frame: object) -> None:
        nonlocal closing
        if not closing:
            closing = True
            raise Interrupted(number)

    # Under `nohup`, SIGHUP stays ignored.
    wanted = [s for s in _SIGNALS if s != signal.SIGHUP or signal.getsignal(s) != signal.SIG_IGN]
    before = {number: signal.signal(number, interrupt) for number in wanted}
    try:
        yield
    finally:
        closing = True
        host.close()
        for number, handler in before.items():
            signal.signal(number, handler)
