"""The notes and folds of a session's requests. Each keeps its place, so requests only grow."""

from pydantic import BaseModel

from stackd.context import folding, xml
from stackd.events.inbound import Message, RequestBuilding
from stackd.events.outbound import Note, View
from stackd.frames.frame import Frame
from stackd.session import moves, request
from stackd.session.scene import Scene

PREFIX = "[stackd]"
_NOTES_WAITING = 5
_HISTORY_CHARACTERS = 4_000_000


class Fold(BaseModel):
    frame: str
    hidden: list[str]
    tokens: int
    tick: int


class Placed(Note):
    tick: int


class Layout(BaseModel):
    folds: list[Fold] = []
    notes: list[Placed] = []


def load(scene: Scene) -> Layout:
    stored = scene.project.shelf.get(f"{scene.session.id}/layout")
    return Layout.model_validate_json(stored) if stored else Layout()


def save(scene: Scene, layout: Layout) -> None:
    scene.project.shelf[f"{scene.session.id}/layout"] = layout.model_dump_json()
    scene.session.folded_tokens = sum(fold.tokens for fold in layout.folds)
    scene.reply.view = view(layout)


def view(layout: Layout) -> View:
    """A note on a folded message goes with it: alone, its advice would be about nothing."""
    hidden = dict.fromkeys(key for fold in layout.folds for key in fold.hidden)
    return View(
        hidden=list(hidden),
        notes=[Note(after=n.after, text=n.text) for n in layout.notes if n.after not in hidden],
    )


def context(scene: Scene, frame: Frame) -> xml.Built:
    built = xml.build(scene.tree, frame, scene.policy, scene.rules.count)
    scene.reply.logs.append(f"Context generated: frame={frame.id} tokens={built.tokens['total']}")
    return built


def inject(scene: Scene, frame: Frame) -> str:
    text = context(scene, frame).xml
    scene.reply.logs.append(f"Frame context injected: frame={frame.id}")
    scene.session.context_due = False
    scene.session.count("contexts")
    return text


def tell(scene: Scene, text: str) -> None:
    """Have the text reach the agent with whatever stackd says to it next."""
    remaining = scene.session.notes[1 - _NOTES_WAITING :]
    scene.session.notes = [*remaining, text]


def take_notes(scene: Scene) -> list[str]:
    notes, scene.session.notes = scene.session.notes, []
    return notes


def on_request(scene: Scene, event: RequestBuilding) -> None:
    session, layout = scene.session, load(scene)
    if event.late:
        return
    messages = event.messages
    for frame_id, first, last in session.folds_due:
        if frame := scene.tree.get(frame_id):
            messages = _fold(scene, layout, frame, messages, folding.cut(messages, first, last))
    session.folds_due = []

    parts = take_notes(scene)
    if session.context_due:
        context = inject(scene, moves.own(scene))
        compacted = session.counts.get("compactions") and not session.parent
        forgotten = request.reminder(scene, context) if compacted else ""
        parts[:0] = filter(None, [f"Where the work stands:\n{context}", forgotten])
    if parts:
        text = f"{PREFIX} " + "\n\n".join(parts)
        layout.notes.append(Placed(after=event.last, text=text, tick=scene.tick))
    save(scene, layout)


def history(scene: Scene, frame: Frame) -> str:
    return scene.project.shelf.get(f"{frame.session}/history/{frame.id}", "")


def unfold(scene: Scene) -> None:
    layout = load(scene)
    layout.folds = []
    scene.session.unfolded = True
    save(scene, layout)


def after_compaction(scene: Scene) -> None:
    """Old notes go, or they would pile up in the messages that a compaction keeps."""
    folds = [fold.model_copy(update={"tokens": 0}) for fold in load(scene).folds]
    save(scene, Layout(folds=folds))
    scene.session.context_due = True


def _fold(
    scene: Scene, layout: Layout, frame: Frame, messages: list[Message], going: list[Message]
) -> list[Message]:
    """Fold a frame if that pays, and return the messages that are left."""
    if not folding.pays(messages, going, scene.policy.context.fold_min_tokens):
        return messages
    keys = dict.fromkeys(message.key for message in going)
    tokens = folding.tokens(going)
    layout.folds.append(Fold(frame=frame.id, hidden=list(keys), tokens=tokens, tick=scene.tick))
    texts = filter(None, [history(scene, frame), *(message.text for message in going)])
    key = f"{frame.session}/history/{frame.id}"
    scene.project.shelf[key] = "\n\n".join(texts)[:_HISTORY_CHARACTERS]
    scene.tree.update(frame, folded_tokens=frame.folded_tokens + tokens)
    return [message for message in messages if message.key not in keys]
