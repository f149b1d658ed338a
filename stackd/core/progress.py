"""Telling whether the agent makes progress. Talk, repeats and `stack_*` calls are not progress."""

from typing import NamedTuple

from stackd.events.inbound import StepFinished
from stackd.session import tasks
from stackd.session.event_context import digest
from stackd.session.state import Result, Session, remember

EXCUSES = 2
_INPUTS_KEPT = 48


class Tally(NamedTuple):
    progressed: bool
    stalls: int
    excuses: int
    same_failure: int
    fails_anew: bool = False


def see_files(session: Session, files: str | None) -> bool:
    """Record a fingerprint of the files. True if it differs from every recent one."""
    if files is None:
        return False
    files, known = digest(files), bool(session.files)
    # The user and other sessions change files too.
    own = session.progress.may_have_written and (known or session.unseen_writes)
    if files != session.files and own:
        _note_edit(session)
    session.files, session.unseen_writes = files, False
    return remember(session.file_states, files) and known


def see_files_for_check(session: Session, files: str | None) -> None:
    see_files(session, files)
    # With no fingerprint to say otherwise, a command may have changed anything.
    if session.unseen_writes:
        session.unseen_writes = False
        _note_edit(session)


def _note_edit(session: Session) -> None:
    session.task.edited = True
    tasks.take_up(session)


def see_step(session: Session, step: StepFinished, tick: int) -> bool:
    """Record a step of a host's tool. True if it brought the files to a new state."""
    progress = session.progress
    reads = step.tool in ("read", "search") or step.read_only
    if not reads and step.tool != "todo":
        progress.may_have_written, session.stale_tick = True, tick
        if step.input.strip() not in session.task.checks:
            session.wrote_tick, session.goal.wrote = tick, True
    if step.error or step.tool == "todo":
        return see_files(session, step.files)
    progress.worked = True
    new = remember(progress.inputs, digest(f"{step.tool} {step.input}", 4), _INPUTS_KEPT)
    if new and reads:
        progress.read_new = progress.read_since_compaction = True
    if step.files is not None:
        return see_files(session, step.files)
    if not (reads or session.unseen_writes):
        session.unseen_writes = True
    if step.tool in ("edit", "write"):
        # For a client that takes no fingerprints, the latest edit stands for the state.
        session.files = digest(f"{step.paths} {step.input}")
        _note_edit(session)
    return False


def tally(session: Session, failure: Result | None, work_open: bool) -> Tally:
    """What the counts of stalls would be at this stop. `commit` stores them."""
    progress = session.progress
    earlier = progress.failures
    fails_anew = bool(failure and earlier and failure.signature not in earlier)
    # Only the states at stops count, so an edit that is undone within the turn is nothing.
    progressed = progress.finished or fails_anew or session.files not in progress.stop_states
    before, now = progress.failing, _failing(failure)
    if before and now and before[0] == now[0] and before != now:
        # With nothing else left to do, edits that break more tests are no progress.
        progressed = now < before or progress.finished or (work_open and progressed)
    if not session.spent.continuations:
        return Tally(progressed, 0, 0, 0)
    # A check of the whole task fails in the same way until a plan's last part is finished.
    alike = failure and earlier[-1:] == [failure.signature] and not progress.finished
    same = progress.same_failure + 1 if alike else 0
    if progressed:
        return Tally(True, 0, 0, same, fails_anew)
    if progress.read_new and progress.excuses < EXCUSES:
        return Tally(False, progress.stalls, progress.excuses + 1, same)
    return Tally(False, progress.stalls + 1, progress.excuses, same)


def _failing(failure: Result | None) -> tuple[str, int] | None:
    tests = failure and failure.proof.tests
    return (digest(failure.proof.command), tests.failed) if failure and tests else None


def commit(session: Session, counted: Tally, failure: Result | None) -> None:
    """Store the counts when a continuation goes out. The next stop is measured from here."""
    progress = session.progress
    progress.stalls, progress.excuses = counted.stalls, counted.excuses
    progress.same_failure, progress.failing = counted.same_failure, _failing(failure)
    progress.finished = progress.read_new = False
    remember(progress.stop_states, session.files)
    if failure:
        remember(progress.failures, failure.signature, 16)


def work_state(session: Session) -> str:
    """A text that changes when the files do, or when a frame or todo is finished."""
    return f"{session.files} {session.goal.finished}"


def see_compaction(session: Session) -> int:
    """Count compactions in a row without progress, less two if the agent read something new."""
    progress = session.progress
    if remember(progress.compaction_states, work_state(session), 8):
        progress.compactions, progress.read_since_compaction = 0, False
    else:
        progress.compactions += 1
    if progress.compactions == 1:
        progress.read_since_compaction = False
    return progress.compactions - (EXCUSES if progress.read_since_compaction else 0)
