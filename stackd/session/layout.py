"""The notes and folds of a session's requests. Each keeps its place, so requests only grow."""

from pydantic import BaseModel

from stackd.context import folding, xml
from stackd.events.inbound import Message, RequestBuilding
from stackd.events.outbound import Note, View
from stackd.frames.frame import Frame
from stackd.session import moves, request
from stackd.session.event_context import EventContext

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


def load(ctx: EventContext) -> Layout:
    stored = ctx.project.shelf.get(f"{ctx.session.id}/layout")
    return Layout.model_validate_json(stored) if stored else Layout()


def save(ctx: EventContext, layout: Layout) -> None:
    ctx.project.shelf[f"{ctx.session.id}/layout"] = layout.model_dump_json()
    ctx.session.folded_tokens = sum(fold.tokens for fold in layout.folds)
    ctx.reply.view = view(layout)


def view(layout: Layout) -> View:
    """What the host hides and adds. A note is left out with the folded message that it follows."""
    hidden = dict.fromkeys(key for fold in layout.folds for key in fold.hidden)
    return View(
        hidden=list(hidden),
        notes=[Note(after=n.after, text=n.text) for n in layout.notes if n.after not in hidden],
    )


def context(ctx: EventContext, frame: Frame) -> xml.Built:
    built = xml.build(ctx.tree, frame, ctx.policy, ctx.rules.count)
    ctx.reply.logs.append(f"Context generated: frame={frame.id} tokens={built.tokens['total']}")
    return built


def inject(ctx: EventContext, frame: Frame) -> str:
    text = context(ctx, frame).xml
    ctx.reply.logs.append(f"Frame context injected: frame={frame.id}")
    ctx.session.context_due = False
    ctx.session.count("contexts")
    return text


def tell(ctx: EventContext, text: str) -> None:
    """Have the text reach the agent with whatever stackd says to it next."""
    remaining = ctx.session.notes[1 - _NOTES_WAITING :]
    ctx.session.notes = [*remaining, text]


def take_notes(ctx: EventContext) -> list[str]:
    notes, ctx.session.notes = ctx.session.notes, []
    return notes


def on_request(ctx: EventContext, event: RequestBuilding) -> None:
    session, layout = ctx.session, load(ctx)
    if event.late:
        return
    messages = event.messages
    for frame_id, first, last in session.folds_due:
        if frame := ctx.tree.get(frame_id):
            messages = _fold(ctx, layout, frame, messages, folding.cut(messages, first, last))
    session.folds_due = []

    parts = take_notes(ctx)
    if session.context_due:
        context = inject(ctx, moves.own(ctx))
        compacted = session.counts.get("compactions") and not session.parent
        forgotten = request.reminder(ctx, context) if compacted else ""
        parts[:0] = filter(None, [f"Where the work stands:\n{context}", forgotten])
    if parts:
        text = f"{PREFIX} " + "\n\n".join(parts)
        layout.notes.append(Placed(after=event.last, text=text, tick=ctx.tick))
    save(ctx, layout)


def history(ctx: EventContext, frame: Frame) -> str:
    return ctx.project.shelf.get(f"{frame.session}/history/{frame.id}", "")


def unfold(ctx: EventContext) -> None:
    layout = load(ctx)
    layout.folds = []
    ctx.session.unfolded = True
    save(ctx, layout)


def after_compaction(ctx: EventContext) -> None:
    """Drop the old notes, which would pile up, and have the frame context sent again."""
    folds = [fold.model_copy(update={"tokens": 0}) for fold in load(ctx).folds]
    save(ctx, Layout(folds=folds))
    ctx.session.context_due = True


def _fold(
    ctx: EventContext, layout: Layout, frame: Frame, messages: list[Message], going: list[Message]
) -> list[Message]:
    """Fold a frame if that pays, and return the messages that are left."""
    if not folding.pays(messages, going, ctx.policy.context.fold_min_tokens):
        return messages
    keys = dict.fromkeys(message.key for message in going)
    tokens = folding.tokens(going)
    layout.folds.append(Fold(frame=frame.id, hidden=list(keys), tokens=tokens, tick=ctx.tick))
    texts = filter(None, [history(ctx, frame), *(message.text for message in going)])
    key = f"{frame.session}/history/{frame.id}"
    ctx.project.shelf[key] = "\n\n".join(texts)[:_HISTORY_CHARACTERS]
    ctx.tree.update(frame, folded_tokens=frame.folded_tokens + tokens)
    return [message for message in messages if message.key not in keys]
