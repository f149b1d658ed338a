"""A task and the user's checks: giving it, which checks count, and what they prove."""

from stackd.events.outbound import Grade, Proof
from stackd.frames.frame import Frame
from stackd.session import checks, weakening
from stackd.session.event_context import EventContext, digest
from stackd.session.state import Session, Task


def give(session: Session, commands: list[str]) -> None:
    """Set a new task in place of the old one. It begins with the user's next message."""
    commands = list(dict.fromkeys(filter(None, commands)))
    old, session.damaged = session.task, False
    replaced = [c for c in (*old.replaced, *old.given) if old.open and c not in commands]
    session.task = Task(state="given", given=commands, checks=commands, replaced=replaced[-8:])
    if inherits_start(session, commands):
        kept = ("key", "first_save", "saved", "latest", "best")
        session.task = session.task.model_copy(update={name: getattr(old, name) for name in kept})


def inherits_start(session: Session, commands: list[str]) -> bool:
    """Whether a new task keeps the old one's first checkpoint, as it shares a weakened check."""
    weakened = session.ending is not None and bool(session.ending.weakened)
    return weakened and any(command in session.task.checks for command in commands)


def begin(ctx: EventContext) -> None:
    """Begin the task that was given or, if none was, one that has only the standing checks."""
    session = ctx.session
    if session.task.state != "given":
        session.task = Task()
    task = session.task
    task.state, task.tick, session.checks = "active", ctx.tick, {}
    task.key = task.key or new_key(ctx)
    # These ran just before the host started.
    now = {"tick": ctx.tick, "files": session.files}
    task.start = {command: proof.model_copy(update=now) for command, proof in task.start.items()}
    pin(ctx)


def new_key(ctx: EventContext) -> str:
    return digest(f"{ctx.session.id} {ctx.event.id}", 8)


def pin(ctx: EventContext) -> None:
    """Copy the policy's checks and protected files onto the task, where no edit can lift them."""
    session, task = ctx.session, ctx.session.task
    task.key = task.key or new_key(ctx)
    task.audits = not (task.allow_test_changes or ctx.policy.checks.allow_test_changes)
    if ctx.auto:
        task.protect = list(dict.fromkeys([*task.protect, *ctx.policy.checks.protect]))
    standing = [session.env_check, *ctx.policy.checks.commands]
    # Unless the check could not run, and the user has mended it in their policy.
    results = session.checks.items()
    broken = {c for c, r in results if r.proof.status in ("timeout", "not_found")}
    kept = [c for c in task.checks if c in task.given or c not in broken]
    task.checks = list(dict.fromkeys(filter(None, kept + standing)))


def take_up(session: Session) -> None:
    """Make work that was set aside count again: the agent has touched it, or was told to go on."""
    session.goal.suspended = False
    if session.task.state == "set_aside":
        session.task.state = "active"


def has_written(session: Session) -> bool:
    """Whether the agent has changed anything in this task, or may have."""
    return session.task.edited or session.wrote_tick > session.task.tick


def binding(session: Session) -> list[str]:
    """The checks that must pass before the task is done."""
    task = session.task
    if task.given or task.edited or session.run:
        return task.checks
    # A command may have broken something that no fingerprint shows, so green checks run again.
    # One that was red already must not hold up plain chat.
    green = [c for c, proof in task.start.items() if proof.status == "passed"]
    return green if has_written(session) else []


def final_proofs(session: Session) -> list[Proof] | None:
    """A fresh pass of each binding check, or None while one is lacking."""
    results = [checks.fresh(session, command) for command in binding(session)]
    proofs = [result.proof for result in results if result and result.passed]
    return proofs if len(proofs) == len(results) else None


def grade(session: Session) -> Grade | None:
    proofs = final_proofs(session)
    if proofs is None or weakening.find(session).bars_done:
        return None
    if not proofs:
        return "none"
    starts = (session.task.start.get(proof.command) for proof in proofs)
    # A check that turns green with nothing done is flaky, and proves no work.
    mended = any(
        start and start.status != "passed" and not checks.nothing_done_since(session, start)
        for start in starts
    )
    return "proven" if mended else "unbroken"


def completed_frames(ctx: EventContext) -> list[Frame]:
    """The frames that were completed in this task."""
    since = ctx.session.task.tick
    return [
        frame
        for frame in ctx.tree.finished_since(ctx.session.id, since)
        if frame.kind == "task" and frame.status == "completed"
    ]


def frames_to_recheck(ctx: EventContext) -> list[Frame]:
    """Completed frames whose own check passed before the latest changes."""
    return [
        frame
        for frame in completed_frames(ctx)
        if frame.check and any(not checks.is_fresh(ctx.session, p) for p in frame.proofs)
    ]
