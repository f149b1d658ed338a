"""The tools that show frames. Any session may read the project's whole tree."""

import json
from collections.abc import Iterable
from itertools import islice

from stackd.frames import drawing
from stackd.frames.frame import Frame
from stackd.frames.legacy import state_json
from stackd.session import checks, layout, moves, work
from stackd.session.event_context import EventContext
from stackd.text import one_line, plural, printable
from stackd.tools.call import Refused, find
from stackd.tools.catalog import AnyFrame, Args, Details, DrawTree

_LINES = 400
_PAGE = 12_000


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
    state = state_json(ctx.tree, moves.active(ctx).id)
    return json.dumps(state, ensure_ascii=False, separators=(",", ":"))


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
    children = [f"{drawing.name(c)} {c.status}" for c in ctx.tree.children(frame)[:100]]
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
        "Artifacts": ", ".join(frame.artifacts),
        "Decisions": "; ".join(frame.decisions),
        "Children": "; ".join(children),
    }
    return "\n".join(f"{label}: {value}" for label, value in facts.items() if value)


def _roots(ctx: EventContext) -> list[Frame]:
    """The bare roots of other sessions are only chat, and are left out."""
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
