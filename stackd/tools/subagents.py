"""The tools about subagents, and the counts."""

from stackd.frames import drawing
from stackd.session import subagents
from stackd.session.event_context import EventContext
from stackd.session.state import Subagent
from stackd.tools import settings
from stackd.tools.call import Refused
from stackd.tools.catalog import CompleteSubagent, Config, ListSubagents, Stats

_MAX_PATTERNS = 50
# The Stack plugin's argument names, and the policy's keys for them.
_KEYS = {
    "enabled": "enabled",
    "minDuration": "min_duration_ms",
    "minMessageCount": "min_messages",
    "autoCompleteOnIdle": "auto_complete",
    "idleCompletionDelay": "idle_delay_ms",
    "injectParentContext": "inject_parent_context",
    "propagateSummaries": "propagate_summaries",
    "patterns": "patterns",
}


def config(ctx: EventContext, args: Config) -> str:
    given = args.model_dump(by_alias=True)
    if args.add_pattern or args.remove_pattern:
        patterns = dict.fromkeys([*ctx.policy.subagents.patterns, args.add_pattern])
        if args.remove_pattern and args.remove_pattern not in patterns:
            raise Refused("There is no such pattern. stack_config with no arguments lists them.")
        given["patterns"] = [p for p in patterns if p not in ("", args.remove_pattern)]
        if len(given["patterns"]) > _MAX_PATTERNS:
            raise Refused(f"There may be {_MAX_PATTERNS} patterns at most. Remove one first.")
    settings.apply(ctx, "subagents", {key: given.get(arg) for arg, key in _KEYS.items()})
    now = ctx.policy.subagents
    return settings.shown({arg: getattr(now, key) for arg, key in _KEYS.items()})


def complete(ctx: EventContext, args: CompleteSubagent) -> str:
    above, wanted = ctx, args.session_id
    if wanted in ("", ctx.session.id) and (caller := subagents.caller(ctx)):
        above, wanted = caller, ctx.session.id
    running = {key: r for key, r in above.session.subagents.items() if not r.ended}
    named = [key for key, record in running.items() if wanted in ("", key, record.title)]
    if len(named) != 1:
        ids = ", ".join(running) or "none"
        raise Refused(f"Name one subagent that has not ended in sessionID. There are: {ids}.")
    summary = args.summary or running[named[0]].report
    frame = subagents.complete(above, named[0], args.status, summary)
    if frame is None:
        return f"Subagent {named[0]} is marked as ended. It had no frame."
    return f"{drawing.name(frame)} is {frame.status}."


def listed(ctx: EventContext, args: ListSubagents) -> str:
    return "\n".join(_lines(ctx, args.filter)) or f"No subagents ({args.filter})."


def stats(ctx: EventContext, args: Stats) -> str:
    session = ctx.session
    if args.reset:
        session.counts.pop("subagents", None)
        session.subagents = {key: r for key, r in session.subagents.items() if not r.ended}
    active = _lines(ctx, "active")
    lines = [
        f"Project: {drawing.counts(ctx.tree)}",
        f"This session: {drawing.counts(ctx.tree.owned(session.id))}",
        f"Subagents: {session.counts.get('subagents', 0)} started, {len(active)} active",
    ]
    return "\n".join(lines + active if args.show_active else lines)


def _lines(ctx: EventContext, wanted: str) -> list[str]:
    lines = []
    for key, record in ctx.session.subagents.items():
        tags = _tags(record)
        if wanted == "all" or wanted in tags:
            lines.append(f"- {record.title} ({key}): {', '.join(tags)}")
    return lines


def _tags(record: Subagent) -> tuple[str, str]:
    return (
        "completed" if record.ended else "active",
        "with-frame" if record.frame else "without-frame",
    )
