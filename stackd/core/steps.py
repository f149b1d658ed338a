"""What happens within a turn: tool calls, usage, todos and compactions."""

import json

from stackd.core import autopilot, outcome, progress
from stackd.core.situation import Verdict
from stackd.events.inbound import (
    Compaction,
    ModelFinished,
    StepFinished,
    Todo,
    TodosUpdated,
    ToolCalled,
)
from stackd.events.reasons import Reason
from stackd.frames.drawing import name
from stackd.session import advice, layout, moves, subagents, tasks, work
from stackd.session.scene import Scene
from stackd.session.state import remember
from stackd.text import clip, one_line, plural
from stackd.tools import dispatch
from stackd.tools.call import NeedsHost, Refused

_FILES_COUNTED = 50
_FRAMES_FOR_SUMMARY = 30


def on_step(scene: Scene, step: StepFinished) -> None:
    session = scene.session
    outcome.wake(scene, past_error=not step.error)
    new_state = progress.see_step(session, step, scene.tick)
    if scene.top is not session:
        progress.see_step(scene.top, step, scene.tick)
    subagents.settle(scene, reported=step.tool == "subagent")
    if step.paths and not step.error and _has_frame(scene):
        paths = [clip(path, 500) for path in step.paths]
        moves.add_artifacts(scene, moves.own(scene), paths)
        for path in paths[:_FILES_COUNTED]:
            remember(moves.focus(scene).files, path, _FILES_COUNTED)
    _count(scene, step, new_state)


def on_tool(scene: Scene, event: ToolCalled) -> None:
    if scene.late:
        scene.reply.text = "The call reached stackd too late, and nothing was done. Call it again."
        return
    if event.by == "agent":
        outcome.wake(scene, past_error=True)
    if scene.answer is None and event.name == "stack_frame_pop":
        progress.see_files_for_check(scene.session, event.files)
    subagents.settle(scene, reported=False)
    try:
        text = dispatch.run(scene, event)
    except NeedsHost as need:
        scene.hold(event, need.order)
        return
    except Refused as refusal:
        text, scene.reply.refused = f"Refused: {refusal}", True

    if event.by == "agent":
        step = StepFinished(
            **event.model_dump(include={"id", "project", "session"}),
            at=scene.at,
            tool="other",
            name=event.name,
            input=f"{event.name} {json.dumps(event.args, sort_keys=True, default=str)}",
            output=text,
            error=scene.reply.refused,
        )
        _count(scene, step, new_state=False)
        text = "\n\n".join([text, *(f"{layout.PREFIX} {n}" for n in layout.take_notes(scene))])
    elif not scene.reply.refused:
        layout.tell(scene, f"The user has changed the frames: {clip(text, 500)}")
        scene.session.context_due = True
    scene.reply.text = text


def on_model(scene: Scene, event: ModelFinished) -> None:
    session = scene.session
    for counter in (scene.top.spent, session.total, session.unbooked):
        counter.tokens += event.tokens
        counter.cost += event.cost
    session.saved_tokens += session.folded_tokens
    session.context = event.context or session.context
    session.window = event.window or session.window
    # A turn that is ending anyway is left to the stop decision, for it may be done.
    if event.final or autopilot.enforce_limits(scene):
        return
    idle = session.progress.idle_replies = session.progress.idle_replies + 1 if event.idle else 0
    # The reply that began the row was no continuation.
    if idle > scene.policy.limits.stalls and scene.may_act:
        summary = f"The provider ended {idle} replies in a row unfinished, with no tool call."
        outcome.halt(scene, Verdict(Reason.STALLED, summary))
    elif _has_frame(scene):
        autopilot.score(scene)


def on_todos(scene: Scene, event: TodosUpdated) -> None:
    session = scene.session
    todos = [Todo(text=one_line(todo.text, 200), status=todo.status) for todo in event.todos]
    before = {todo.text: todo.status for todo in session.todos}
    listed = {todo.text for todo in todos}
    # Some hosts report the list unchanged, and that is not the agent touching it.
    if todos == session.todos:
        return
    tasks.take_up(session)
    for todo in todos:
        if todo.status == "completed" and before.get(todo.text) != "completed":
            moves.finished_item(scene)
        if todo.status == "cancelled" and before.get(todo.text) != "cancelled":
            session.goal.drop(todo.text)
    gone = [todo.text for todo in session.open_todos if todo.text not in listed]
    session.todos = todos
    new = listed - before.keys()
    reworded = len(new) >= len(gone) or any(todo.text in new for todo in session.open_todos)
    if not reworded:
        for text in gone:
            session.goal.drop(text)


def on_compaction(scene: Scene, event: Compaction) -> None:
    session = scene.session
    if event.phase == "started":
        scene.reply.text = _for_summariser(scene)
        return
    session.count("compactions")
    session.context = 0
    advice.withdraw(scene, "context_overflow")
    if _has_frame(scene):
        layout.after_compaction(scene)
    if session.running and progress.see_compaction(session) >= scene.policy.limits.stalls:
        summary = f"{plural(session.progress.compactions, 'compaction')} brought no progress."
        if scene.may_act and not autopilot.enforce_limits(scene):
            outcome.halt(scene, Verdict(Reason.COMPACTIONS, summary))


def _has_frame(scene: Scene) -> bool:
    return scene.session.parent is None or scene.session.root is not None


def _count(scene: Scene, step: StepFinished, new_state: bool) -> None:
    session = scene.session
    session.drop_held_stops()
    for counter in (scene.top.spent, session.total, session.unbooked):
        counter.steps += 1
    session.trail.observe(step, new_state, scene.policy)
    if not autopilot.enforce_limits(scene) and _has_frame(scene):
        frame = moves.own(scene)
        moves.focus(scene, frame).steps += 1
        check = frame.check
        autopilot.score(scene, ran_check=bool(check) and (step.input, step.exit) == (check, 0))


def _for_summariser(scene: Scene) -> str | None:
    frames = [*scene.tree.open_tasks(scene.session.id), *work.blocked_in_goal(scene)]
    if not frames:
        return None
    frames.sort(key=lambda frame: frame.status == "planned")
    lines = [
        f"- {name(frame)}, {frame.status}: {one_line(frame.criteria_short or frame.criteria, 200)}"
        for frame in frames[:_FRAMES_FOR_SUMMARY]
    ]
    if len(frames) > len(lines):
        lines.append(f"- and {len(frames) - len(lines)} more")
    heading = "These frames are open. Keep what has been done toward each one's success criteria:"
    return "\n".join([heading, *lines])
