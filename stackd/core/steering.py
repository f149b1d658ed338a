"""The user's own controls: pause, resume and `/stack`."""

from difflib import get_close_matches
from typing import get_args

from stackd.core import task_words
from stackd.events.inbound import WHOLE_PROJECT, Steered, UserCommand
from stackd.events.outbound import Prompt
from stackd.policy.model import Level
from stackd.redact import holds_secret
from stackd.session import moves, tasks
from stackd.session.project import Project
from stackd.session.scene import Scene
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


def on_session(scene: Scene, event: Steered) -> None:
    _steer(scene, event.action)


def on_command(scene: Scene, event: UserCommand) -> None:
    session = scene.top
    # Only the whole text is a subcommand: "pause the job when idle" is a task.
    word = " ".join(event.text.lower().split()).removeprefix("level ")
    if word in ("", "status", "tree", "why", "level"):
        scene.reply.text = _status(scene)
    elif word in ("help", "--help", "-h"):
        scene.reply.text = HELP
    elif word in ("pause", "stop"):
        _steer(scene, "pause")
        scene.reply.text = "Paused. /stack resume ends the pause."
    elif word == "resume":
        _steer(scene, "resume")
        scene.reply.text = "Resumed. Say go on to have the agent take up its work."
    elif word in get_args(Level):
        session.settings["autonomy.level"] = word
        session.consult &= word != "auto"
        scene.reply.text = f"This session's level is {word}."
    elif word == "clear":
        _clear(scene)
        scene.reply.text = "The checks given with a task are let go."
    elif (
        " " not in word
        and not word.startswith(("--protect", "--allow"))
        and (meant := _nearest(word))
    ):
        scene.reply.text = (
            f"Did you mean {meant}? Nothing has changed. /stack help lists the words."
        )
    else:
        _set_goal(scene, event.text)
    scene.relayer()


def _nearest(word: str) -> str | None:
    known = [*_SUBCOMMANDS, *get_args(Level)]
    return next(iter(get_close_matches(word[:40].lstrip("-/"), known, n=1, cutoff=0.75)), None)


def _clear(scene: Scene) -> None:
    session, task = scene.top, scene.top.task
    session.env_check, task.given, task.checks = "", [], list(scene.policy.checks.commands)
    task.start = {command: proof for command, proof in task.start.items() if command in task.checks}
    # What has changed so far is accepted, so the task has a new start.
    task.protect, task.key, task.first_save = [], tasks.new_key(scene), None
    task.saved = task.latest = task.best = None
    if task.state == "set_aside":
        task.state = "active"


def _steer(scene: Scene, action: str) -> None:
    if action == "pause":
        scene.top.paused, scene.top.paused_tick = "user", scene.tick
    else:
        scene.top.paused, scene.top.resumed_tick = None, scene.tick


def _status(scene: Scene) -> str:
    moves.active(scene)
    level = scene.policy.autonomy.level + (", paused" if scene.paused else "")
    last = scene.session.last_decision or "none yet. /stack help shows how to set a goal."
    return f"Level: {level}\n{looking.status(scene, Args())}\nLast decision: {last}"


def _amend(scene: Scene, given: task_words.Words) -> None:
    """Flags alone, or "go on", are for the task that is open."""
    task = scene.top.task
    if not task.open:
        scene.reply.text = "No task is open. Give the flag with one: /stack TASK --check COMMAND"
        return
    task.protect = list(dict.fromkeys([*task.protect, *given.protect]))
    task.allow_test_changes |= given.allow_test_changes
    task.resumes = True
    scene.reply.order = Prompt(text=given.task or "Go on.")
    scene.reply.text = "The task goes on, with its checks."


def _set_goal(scene: Scene, text: str) -> None:
    session = scene.top
    if len(text) > _MAX_COMMAND:
        scene.reply.text = f"/stack takes {_MAX_COMMAND:,} characters at most."
        return
    if holds_secret(text):
        scene.reply.text = "That holds a secret. Put it in a variable and write $NAME."
        return
    try:
        given = task_words.split(text)
    except task_words.Unclear as unclear:
        scene.reply.text = str(unclear)
        return
    words, commands = given.task, given.checks
    if not commands and (not words or (session.task.open and user.says_go_on(words))):
        _amend(scene, given)
        return
    shown = " and ".join(f"`{one_line(command, 200)}`" for command in commands)
    tasks.give(session, [session.env_check, *commands])
    session.task.protect, session.task.allow_test_changes = given.protect, given.allow_test_changes
    session.consult = False
    # The old task's stop must not end the new one.
    session.drop_held_stops(and_baseline=True)
    if "autonomy.level" not in session.env:
        session.settings["autonomy.level"] = "auto"
    _steer(scene, "resume")
    scene.relayer()
    scene.reply.order = Prompt(text=words or f"Make {shown} pass.")
    level = scene.policy.autonomy.level
    scene.reply.text = f"Goal set at the {level} level, " + (
        f"checked by {shown}." if commands else "with no check."
    )
    if lost := " and ".join(f"`{one_line(command, 200)}`" for command in session.task.replaced):
        scene.reply.text += f" It replaces a task that was checked by {lost}."
