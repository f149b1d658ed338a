"""The user's own controls: pause, resume and `/stack`."""

from difflib import get_close_matches
from typing import get_args

from stackd.core import task_words
from stackd.events.inbound import WHOLE_PROJECT, Steered, UserCommand
from stackd.events.outbound import Prompt
from stackd.policy.model import Level
from stackd.redact import holds_secret
from stackd.session import moves, tasks
from stackd.session.event_context import EventContext
from stackd.session.project import Project
from stackd.text import one_line
from stackd.tools import looking
from stackd.tools.catalog import Args
from stackd.words import user

HELP = """\
/stack TASK --check COMMAND   work in auto until the command passes
      --protect GLOB          files that the agent must leave as they are
      --allow-test-changes    count a check even if its own files were changed
/stack                        show the frames and the last decision
/stack pause, /stack resume   hold or release this session
/stack auto|suggest|manual    change this session's level
/stack clear                  let go of the checks given with a task"""
_MAX_COMMAND = 20_000
_SUBCOMMANDS = ("status", "tree", "why", "level", "help", "pause", "stop", "resume", "clear")


def on_project(project: Project, event: Steered) -> None:
    assert event.session == WHOLE_PROJECT
    meta = project.meta
    if event.action == "pause":
        meta.paused_tick = meta.tick
    else:
        meta.paused_tick, meta.released_tick = 0, meta.tick


def on_session(ctx: EventContext, event: Steered) -> None:
    _steer(ctx, event.action)


def on_command(ctx: EventContext, event: UserCommand) -> None:
    session = ctx.top
    # Only the whole text is a subcommand: "pause the job when idle" is a task.
    word = " ".join(event.text.lower().split()).removeprefix("level ")
    if word in ("", "status", "tree", "why", "level"):
        ctx.reply.text = _status(ctx)
    elif word in ("help", "--help", "-h"):
        ctx.reply.text = HELP
    elif word in ("pause", "stop"):
        _steer(ctx, "pause")
        ctx.reply.text = "Paused. /stack resume ends the pause."
    elif word == "resume":
        _steer(ctx, "resume")
        ctx.reply.text = "Resumed. Say go on to have the agent take up its work."
    elif word in get_args(Level):
        session.settings["autonomy.level"] = word
        session.consult &= word != "auto"
        ctx.reply.text = f"This session's level is {word}."
    elif word == "clear":
        _clear(ctx)
        ctx.reply.text = "The checks given with a task are let go."
    elif (
        " " not in word
        and not word.startswith(("--protect", "--allow"))
        and (meant := _nearest(word))
    ):
        ctx.reply.text = f"Did you mean {meant}? Nothing has changed. /stack help lists the words."
    else:
        _set_goal(ctx, event.text)
    ctx.refresh_policy()


def _nearest(word: str) -> str | None:
    known = [*_SUBCOMMANDS, *get_args(Level)]
    return next(iter(get_close_matches(word[:40].lstrip("-/"), known, n=1, cutoff=0.75)), None)


def _clear(ctx: EventContext) -> None:
    session, task = ctx.top, ctx.top.task
    session.damaged = False
    session.env_check, task.given, task.checks = "", [], list(ctx.policy.checks.commands)
    task.start = {command: proof for command, proof in task.start.items() if command in task.checks}
    # What has changed so far is accepted, so the task has a new start.
    task.protect, task.key, task.first_save = [], tasks.new_key(ctx), None
    task.saved = task.latest = task.best = None
    if task.state == "set_aside":
        task.state = "active"


def _steer(ctx: EventContext, action: str) -> None:
    if action == "pause":
        ctx.top.paused, ctx.top.paused_tick = "user", ctx.tick
    else:
        ctx.top.paused, ctx.top.resumed_tick = None, ctx.tick


def _status(ctx: EventContext) -> str:
    moves.active(ctx)
    level = ctx.policy.autonomy.level + (", paused" if ctx.paused else "")
    last = ctx.session.last_decision or "none yet. /stack help shows how to set a goal."
    return f"Level: {level}\n{looking.status(ctx, Args())}\nLast decision: {last}"


def _amend(ctx: EventContext, given: task_words.Words) -> None:
    """Apply flags that come alone, or with "go on", to the task that is open."""
    task = ctx.top.task
    if not task.open:
        ctx.reply.text = "No task is open. Give the flag with one: /stack TASK --check COMMAND"
        return
    task.protect = list(dict.fromkeys([*task.protect, *given.protect]))
    task.allow_test_changes |= given.allow_test_changes
    task.resumes = True
    ctx.reply.order = Prompt(text=given.task or "Go on.")
    ctx.reply.text = "The task goes on, with its checks."


def _set_goal(ctx: EventContext, text: str) -> None:
    session = ctx.top
    if len(text) > _MAX_COMMAND:
        ctx.reply.text = f"/stack takes {_MAX_COMMAND:,} characters at most."
        return
    if holds_secret(text):
        ctx.reply.text = "That holds a secret. Put it in a variable and write $NAME."
        return
    try:
        given = task_words.split(text)
    except task_words.Unclear as unclear:
        ctx.reply.text = str(unclear)
        return
    words, commands = given.task, given.checks
    if not commands and (not words or (session.task.open and user.says_go_on(words))):
        _amend(ctx, given)
        return
    shown = " and ".join(f"`{one_line(command, 200)}`" for command in commands)
    tasks.give(session, [session.env_check, *commands])
    session.task.protect, session.task.allow_test_changes = given.protect, given.allow_test_changes
    session.consult = False
    # The old task's stop must not end the new one.
    session.drop_held_stops(and_baseline=True)
    if "autonomy.level" not in session.env:
        session.settings["autonomy.level"] = "auto"
    _steer(ctx, "resume")
    ctx.refresh_policy()
    ctx.reply.order = Prompt(text=words or f"Make {shown} pass.")
    level = ctx.policy.autonomy.level
    ctx.reply.text = f"Goal set at the {level} level, " + (
        f"checked by {shown}." if commands else "with no check."
    )
    if lost := " and ".join(f"`{one_line(command, 200)}`" for command in session.task.replaced):
        ctx.reply.text += f" It replaces a task that was checked by {lost}."
