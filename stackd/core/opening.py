"""A host process opens a session, and may bring a task for it."""

from pydantic import ValidationError

from stackd.core import fork
from stackd.events.inbound import Run, SessionOpened
from stackd.policy.environment import overrides
from stackd.redact import holds_secret
from stackd.session import checks, layout, rounds, tasks
from stackd.session.event_context import EventContext
from stackd.session.state import Running
from stackd.text import one_line


def on_open(ctx: EventContext, event: SessionOpened) -> None:
    session = ctx.session
    again, session.opened = not session.opened, True
    session.host, session.can = one_line(event.host), [one_line(name) for name in event.can[:20]]
    session.cannot = [one_line(name) for name in event.cannot[:20]]
    session.title = one_line(event.title) or session.title
    session.folder = one_line(event.folder, 300)
    ctx.reply.view = layout.view(layout.load(ctx))
    if session.parent:
        return
    if event.fork_of:
        fork.copy(ctx, event.fork_of, event.fork_at)
    if session.running and not again:
        # The turn died with the last host, so the next message does not come in mid-turn.
        session.move("idle")
    _take_environment(ctx, event.env)
    _take_run(ctx, event.run)
    ctx.refresh_policy()
    if again and session.task.state == "given":
        # The record was lost during the task, whose message will not come a second time.
        tasks.begin(ctx)
        session.task.edited = True
    if again and session.run:
        session.run.started = True
    frame = ctx.tree.get(session.root) or ctx.tree.get(session.id)
    if frame and (ctx.tree.children(frame) or frame.decisions or frame.checkpoint):
        session.context_due = True


def _take_environment(ctx: EventContext, env: dict[str, str]) -> None:
    session, task = ctx.session, ctx.session.task
    values, problems = overrides(env)
    check = env.get("STACK_CHECK", "").strip()
    if holds_secret(check):
        problems.append("STACK_CHECK holds a secret. Put that in a variable and write $NAME.")
        check = ""
    for problem in problems:
        ctx.warn(problem)
    # A variable that the user has just set outranks what was set in the session before.
    renewed = {key for key, value in values.items() if session.env.get(key) != value}
    session.settings = {k: v for k, v in session.settings.items() if k not in renewed}
    if check and task.open and check in task.given:
        task.resumes = True
    elif check:
        others = [c for c in task.given if c != session.env_check] if task.open else []
        tasks.give(session, [check, *others])
        if session.paused == "words" and check != session.env_check:
            session.paused = None
    session.env, session.env_check = values, check


def _take_run(ctx: EventContext, run: Run | None) -> None:
    session, task = ctx.session, ctx.session.task
    if run is None:
        session.run = None
    if run is None or (session.run and session.run.id == run.id):
        return
    session.run = Running(id=run.id, policy=run.policy, flags=run.flags, continued=run.continued)
    try:
        ctx.refresh_policy()
    except (ValidationError, TypeError, AttributeError):
        session.run.policy = {}
        ctx.warn("The run's policy values are not valid, so they are ignored.")
    if session.paused == "words":
        session.paused = None
    if task.open and (not run.checks or set(run.checks) == set(task.given)):
        task.resumes = True
        return
    tasks.give(session, run.checks)
    context = {"id": ctx.event.id, "files": run.files or "", "at": ctx.at}
    for ran in run.start:
        if ran.status != "aborted":
            checks.record_start(session.task, ran, **context)
    if run.saved:
        session.task.key = run.saved.task
        rounds.see_start(session, run.saved)
