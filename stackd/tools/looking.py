"""The tools that show frames. Any session may read the project's whole tree."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from stackd.frames import drawing
from stackd.frames.frame import Frame
from stackd.frames.legacy import state_json, to_legacy
from stackd.session import checks, layout, moves, work
from stackd.session.event_context import EventContext
from stackd.text import clip, one_line, plural, printable
from stackd.tools.call import MAX_RESULT, Refused, find
from stackd.tools.catalog import AnyFrame, Args, Details, DrawTree

_LINES = 400
_PAGE = 12_000
_LATEST = 100
# In characters of `stack_get_state`'s JSON.
_SMALLEST_FRAME = 150
_AROUND_THE_FRAMES = 1000
_SHORT_TEXT = 200
_SHORT_LIST = 5
_OMITTED = (
    "The state is too large to give whole. Active and open frames come first, and long texts and "
    "lists are cut. stack_tree with rootID shows a branch, and stack_frame_details one frame."
)


def status(ctx: EventContext, args: Args) -> str:
    session, left = ctx.session, work.survey(ctx)
    mine = ctx.tree.owned(session.id)
    tops = [f for f in mine if getattr(ctx.tree.get(f.parent), "session", None) != session.id]
    lines = [_drawn(ctx, tops)]
    if left.set_aside:
        lines.append("Earlier work is set aside since the user's last message.")
    elif frame := work.next_frame(ctx, left):
        lines.append(f"{plural(len(left.frames), 'frame')} open. Next: {drawing.name(frame)}.")
    if left.todos:
        lines.append(f"{plural(len(left.todos), 'todo')} open.")
    for command in session.task.checks:
        found = checks.on_these_files(session, command)
        unrun = f"The check `{one_line(command)}` has not run on these files."
        lines.append(checks.describe(found.proof) if found else unrun)
    if others := [top for top in _roots(ctx) if top.session != session.id]:
        lines += ["Other sessions:", _drawn(ctx, others[::-1], _LINES // 10)]
    return "\n".join(lines)


def tree(ctx: EventContext, args: DrawTree) -> str:
    if args.root_id:
        tops = [find(ctx, args.root_id)]
    elif args.show_full:
        tops = _roots(ctx)
    else:
        here = moves.own(ctx)
        tops = [ctx.tree.get(here.parent) or here]
    frames = (frame for top in tops for _, frame in ctx.tree.walk(top))
    drawn = _drawn(ctx, tops, details=args.show_details)
    return f"{drawn}\n\n{drawing.LEGEND}\n{drawing.counts(frames)}"


def get_state(ctx: EventContext, args: Args) -> str:
    """Every frame or, if that is too long, those that matter most and a count of the others."""
    active = moves.active(ctx)
    if len(ctx.tree) * _SMALLEST_FRAME < MAX_RESULT:
        whole = _json(state_json(ctx.tree, active.id))
        if len(whole) <= MAX_RESULT:
            return whole
    frames, room = {}, MAX_RESULT - _AROUND_THE_FRAMES
    for frame in _by_importance(ctx, active):
        if frame.id not in frames:
            short = {key: _shortened(v) for key, v in to_legacy(ctx.tree, frame).items()}
            # Its id stands again as its key, and among the roots or its parent's children.
            room -= len(_json(short | {"plannedChildren": [frame.id] * 2}))
            if room < 0:
                break
            frames[frame.id] = short
    for kept in frames.values():
        children = ctx.tree.child_ids(ctx.tree[kept["sessionID"]])
        kept["plannedChildren"] = [child for child in children if child in frames]
    return _json(
        {
            "version": 1,
            "frames": frames,
            "activeFrameID": active.id,
            "rootFrameIDs": [root.id for root in ctx.tree.roots() if root.id in frames],
            "updatedAt": max(frame.updated_at for frame in ctx.tree),
            "omitted": {"frames": len(ctx.tree) - len(frames), "note": _OMITTED},
        }
    )


def _by_importance(ctx: EventContext, active: Frame) -> Iterator[Frame]:
    me = ctx.session.id
    yield from (active, *ctx.tree.ancestors(active), *ctx.tree.blocked(me))
    yield from ctx.tree.open_tasks(me)
    yield from sorted(ctx.tree, key=lambda frame: (frame.session != me, -frame.updated_at))


def _shortened(value: Any) -> Any:
    if isinstance(value, list):
        return [_shortened(item) for item in value[-_SHORT_LIST:]]
    return clip(value, _SHORT_TEXT) if isinstance(value, str) else value


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def get_summary(ctx: EventContext, args: AnyFrame) -> str:
    frame = find(ctx, args.session_id)
    summary = frame.results or frame.summary or "It has no summary yet."
    return printable(f"{drawing.name(frame)} is {frame.status}.\n{summary}")


def details(ctx: EventContext, args: Details) -> str:
    frame = find(ctx, args.frame_id)
    history = layout.history(ctx, frame)
    pages = -(-len(history) // _PAGE)
    if args.page > max(pages, 1):
        raise Refused(f"{drawing.name(frame)} has {plural(pages, 'page')} of folded messages.")
    page = max(args.page, 1)
    parts = [_facts(ctx, frame)] if page == 1 else []
    if history:
        more = f" Pass page={page + 1} for the next." if page < pages else ""
        parts.append(f"Its folded messages, page {page} of {pages}.{more}")
        parts.append(history[(page - 1) * _PAGE : page * _PAGE])
    return printable("\n\n".join(parts))


def _facts(ctx: EventContext, frame: Frame) -> str:
    parent = ctx.tree.get(frame.parent)
    children = [f"{drawing.name(c)} {c.status}" for c in ctx.tree.children(frame)]
    facts = {
        "Frame": f"{frame.title} ({frame.id})",
        "Status": ", ".join([frame.status, *drawing.marks(frame)]),
        "Parent": drawing.name(parent) if parent else "",
        "Success criteria": frame.criteria,
        "Success criteria, compacted": frame.criteria_short,
        "Check": frame.check,
        "Results": frame.results,
        "Results, compacted": frame.results_short,
        "Checkpoint": frame.checkpoint,
        "Reason": frame.reason,
        "Artifacts": _latest(frame.artifacts, ", "),
        "Decisions": _latest(frame.decisions, "; "),
        "Children": _latest(children, "; "),
    }
    lines = [f"{label}: {value}" for label, value in facts.items() if value]
    # They share a result with the first page of the folded messages.
    room = MAX_RESULT - _PAGE - 200
    if sum(len(line) + 1 for line in lines) > room:
        lines = [clip(line, room // len(lines) - 10) for line in lines]
        lines.append("Long texts are cut. stack_get_summary gives the results.")
    return "\n".join(lines)


def _latest(items: list[str], separator: str) -> str:
    earlier = [f"({len(items) - _LATEST:,} earlier are left out)"] if len(items) > _LATEST else []
    return separator.join([*earlier, *items[-_LATEST:]])


def _roots(ctx: EventContext) -> list[Frame]:
    """The roots to show. Another session's root with no frames below it is only chat."""
    return [
        top
        for top in ctx.tree.roots()
        if top.session in (ctx.session.id, None) or ctx.tree.children(top)
    ]


def _drawn(
    ctx: EventContext, tops: Iterable[Frame], most: int = _LINES, details: bool = False
) -> str:
    drawn = drawing.draw(ctx.tree, tops, {moves.active(ctx).id}, details)
    lines = list(islice(drawn, most + 1))
    if len(lines) > most:
        lines[-1] = "… there is more; stack_tree with rootID shows one branch."
    return "\n".join(lines)
