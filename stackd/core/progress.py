"""Progress is a new state of the work. Talk, repeats and `stack_*` calls are none."""

from typing import NamedTuple

from stackd.events.inbound import StepFinished
from stackd.session import checks
from stackd.session.scene import digest
from stackd.session.state import CheckResult, Session, remember

EXCUSES = 2
_INPUTS_KEPT = 48


class Tally(NamedTuple):
    progressed: bool
    stalls: int
    excuses: int
    same_failure: int


def see_files(session: Session, files: str | None) -> bool:
    """Take in a fingerprint, and say whether the files are unlike every recent state."""
    if files is None:
        return False
    files, known = digest(files), bool(session.files)
    # The user and other sessions change files too.
    own = session.progress.may_have_written and (known or session.unseen_writes)
    if files != session.files and own:
        touch(session)
    session.files, session.unseen_writes = files, False
    return remember(session.file_states, files) and known


def see_files_for_check(session: Session, files: str | None) -> None:
    see_files(session, files)
    # With no fingerprint to say otherwise, a command may have changed anything.
    if session.unseen_writes:
        session.unseen_writes, session.checks = False, {}
        touch(session)


def touch(session: Session) -> None:
    session.goal.binding, session.goal.suspended = True, False


def see_step(session: Session, step: StepFinished) -> bool:
    """Take in a host tool's step, and say whether it brought the files to a new state."""
    progress = session.progress
    reads = step.tool in ("read", "search") or step.read_only
    progress.may_have_written |= not reads and step.tool != "todo"
    if step.error or step.tool == "todo":
        return see_files(session, step.files)
    progress.worked = True
    new = remember(progress.inputs, digest(f"{step.tool} {step.input}", 4), _INPUTS_KEPT)
    if new and reads:
        progress.read_new = progress.read_since_compaction = True
    if new and not reads and step.tool == "bash" and step.exit == 0:
        checks.forget_failures(session)
    if step.files is not None:
        return see_files(session, step.files)
    if not (reads or session.unseen_writes):
        session.unseen_writes = True
    if step.tool in ("edit", "write"):
        # For a client that takes no fingerprints, the latest edit stands for the state.
        session.files = digest(f"{step.paths} {step.input}")
        touch(session)
    return False


def tally(session: Session, failure: CheckResult | None) -> Tally:
    """Where the counts stand at this stop, without changing them."""
    progress = session.progress
    earlier = progress.failures
    fails_anew = bool(failure and earlier and failure.signature not in earlier)
    # Only the states at stops count, so an edit that is undone within the turn is nothing.
    progressed = progress.finished or fails_anew or session.files not in progress.stop_states
    if not session.spent.continuations:
        return Tally(progressed, 0, 0, 0)
    # A check of the whole task fails alike until the last part of a plan is in.
    alike = failure and earlier[-1:] == [failure.signature] and not progress.finished
    same = progress.same_failure + 1 if alike else 0
    if progressed:
        return Tally(True, 0, 0, same)
    if progress.read_new and progress.excuses < EXCUSES:
        return Tally(False, progress.stalls, progress.excuses + 1, same)
    return Tally(False, progress.stalls + 1, progress.excuses, same)


def commit(session: Session, counted: Tally, failure: CheckResult | None) -> None:
    """A continuation goes out: the next stop is measured from here."""
    progress = session.progress
    _, progress.stalls, progress.excuses, progress.same_failure = counted
    progress.finished = progress.read_new = False
    remember(progress.stop_states, session.files)
    if failure:
        remember(progress.failures, failure.signature, 16)


def mark(session: Session) -> str:
    return f"{session.files} {session.goal.finished}"


def see_compaction(session: Session) -> int:
    """How many compactions in a row have brought nothing, beyond those that reading excuses."""
    progress = session.progress
    if remember(progress.compaction_states, mark(session), 8):
        progress.compactions, progress.read_since_compaction = 0, False
    else:
        progress.compactions += 1
    if progress.compactions == 1:
        progress.read_since_compaction = False
    return progress.compactions - (EXCUSES if progress.read_since_compaction else 0)
