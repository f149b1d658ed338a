"""A session opens, and the user writes."""

import re

from stackd.core import autopilot, progress, undo
from stackd.events.inbound import SessionOpened, UserMessage
from stackd.policy.environment import overrides
from stackd.redact import holds_secret
from stackd.scoring.trail import Trail
from stackd.session import checks, layout, moves, subagents, work
from stackd.session.scene import Scene
from stackd.session.state import Focus, Goal, Progress, Spent
from stackd.text import clip, one_line
from stackd.words import user
from stackd.words.reader import SWITCH_SCORE
from stackd.words.switch import announced

_GOAL_KEPT = 1000
_SHORT_ANSWER = 80
# Not the mark in a URL.
_QUESTION = re.compile(r"\?(?!\w)|[？؟]")


def on_open(scene: Scene, event: SessionOpened) -> None:
    session = scene.session
    session.host = one_line(event.host)
    session.title = one_line(event.title) or session.title
    scene.reply.view = layout.view(layout.load(scene))
    if session.parent:
        return
    values, problems = overrides(event.env)
    check = event.env.get("STACK_CHECK", "").strip()
    if holds_secret(check):
        problems.append("STACK_CHECK holds a secret. Put that in a variable and write $NAME.")
        check = ""
    for problem in problems:
        scene.warn(problem)
    # A variable that the user has just set outranks what was set in the session before.
    renewed = {key for key, value in values.items() if session.env.get(key) != value}
    session.settings = {k: v for k, v in session.settings.items() if k not in renewed}
    if check and check != session.env_check:
        session.goal.checks = [c for c in session.goal.checks if c != session.env_check]
        if session.paused == "words":
            session.paused = None
    session.fresh_checks |= bool(check)
    session.env, session.env_check = values, check
    scene.relayer()
    frame = scene.tree.get(session.root) or scene.tree.get(session.id)
    if frame and (scene.tree.children(frame) or frame.decisions or frame.checkpoint):
        session.context_due = True


def on_message(scene: Scene, event: UserMessage) -> None:
    session, text = scene.session, event.text.strip()
    scene.reply.logs.append(f"CHAT.MESSAGE session={session.id}")
    if session.parent:
        session.goal.text = session.goal.text or clip(text, _GOAL_KEPT)
        session.ending, session.running, session.trail = None, True, Trail()
        subagents.on_request(scene)
        return

    first = not session.goal.text
    undo.remember_point(scene, event.message)
    switch = None
    if not first and (session.total.steps or session.todos):
        switch = scene.rules.reader.switch(session.goal.text, session.last_words, text)
    _read_steering(scene, text)
    goes_on = not first and _goes_on(scene, text, switch)

    # The user's own edits are not the agent's.
    before = session.goal.model_copy()
    progress.see_files(session, event.files)
    session.goal = before
    if not goes_on:
        _start_goal(scene, text, first)
    elif not user.says_stop(text):
        _take_up_again(scene)
    _renew(scene)

    if first and not session.context_due:
        # The request is all the context that a bare root has, so nothing more is sent.
        layout.context(scene, moves.root(scene))
        scene.reply.logs.append("Frame context injected: the system text alone, for a bare root")
    if switch is not None and not goes_on:
        session.switch = switch
        autopilot.score(scene)
        session.switch = None


def _read_steering(scene: Scene, text: str) -> None:
    session = scene.session
    session.consult |= user.wants_check_ins(text)
    if user.says_stop(text):
        if not (scene.paused and session.paused == "user"):
            session.paused, session.paused_tick = "words", scene.tick
    elif session.paused == "words" and user.says_go_on(text):
        session.paused = None


def _goes_on(scene: Scene, text: str, switch: float | None) -> bool:
    """Whether the message keeps the earlier work open: it answers the agent, or says to go on."""
    ending = scene.session.ending
    if user.says_go_on(text) or user.says_stop(text):
        return True
    if ending is None or ending.outcome != "needs_you":
        return False
    # A question in return answers nothing. A short answer has too few words to judge as a task.
    other_task = len(text) > _SHORT_ANSWER and (switch or 0) >= SWITCH_SCORE
    return not (_QUESTION.search(text) or other_task or announced(text))


def _take_up_again(scene: Scene) -> None:
    session, goal = scene.session, scene.session.goal
    # An answer goes on with the work that was being done, not with what was set aside before.
    blocked = work.blocked_in_goal(scene)
    if not (session.ending and session.ending.outcome == "needs_you"):
        if goal.suspended or not (blocked or work.survey(scene).open):
            blocked = scene.tree.blocked(session.id)
        goal.suspended = False
    for frame in blocked:
        moves.enter(scene, frame)
    # A check that could not run is let go, so that the user can mend it in their policy.
    broken = [c for c, r in session.checks.items() if r.status in ("timeout", "not_found")]
    goal.checks = [command for command in goal.checks if command not in broken]


def _start_goal(scene: Scene, text: str, first: bool) -> None:
    session = scene.session
    session.goal = Goal(text=clip(text, _GOAL_KEPT) or "(no text)", tick=scene.tick)
    session.goal.suspended, session.goal.binding = not first, first and bool(session.env_check)
    session.changed_tests = []
    frame = moves.root(scene)
    if first and not frame.criteria:
        moves.name_root(scene, frame)
    elif not first and not scene.tree.open_tasks(session.id):
        moves.change(scene, frame, criteria=session.goal.text)


def _renew(scene: Scene) -> None:
    session, goal = scene.session, scene.session.goal
    given = [session.env_check, *session.task_checks, *scene.policy.checks.commands]
    goal.checks = list(dict.fromkeys(filter(None, goal.checks + given)))
    if session.fresh_checks:
        goal.binding, session.fresh_checks, session.checks = True, False, {}
    moves.end_automatic(scene, "invalidated", "The user wrote again.")
    moves.reopen(scene, moves.root(scene))
    checks.forget_failures(session)
    session.drop_held_stops()
    session.focus = {key: Focus(call=old.call) for key, old in session.focus.items()}
    session.spent, session.trail, session.circling_since = Spent(), Trail(), None
    session.progress = Progress(
        stop_states=[session.files], compaction_states=[progress.mark(session)]
    )
    session.ending, session.unanswered, session.running = None, None, True
