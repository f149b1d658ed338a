"""From a tool's name and raw arguments to its answer."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from stackd.events.inbound import CheckFinished, PermitAnswered, ToolCalled
from stackd.session import moves
from stackd.session.event_context import EventContext
from stackd.text import one_line
from stackd.tools import autonomy, context, ending, looking, planning, recording, subagents, waiting
from stackd.tools.call import MAX_RESULT, Refused
from stackd.tools.catalog import TOOLS, Args, parameters

HANDLERS: dict[str, Callable[[EventContext, Any], str]] = {
    "stack_frame_push": planning.push,
    "stack_frame_pop": ending.pop,
    "stack_frame_plan": planning.plan,
    "stack_frame_plan_children": planning.plan_children,
    "stack_frame_activate": planning.activate,
    "stack_frame_invalidate": ending.invalidate,
    "stack_frame_summarize": recording.summarize,
    "stack_frame_details": looking.details,
    "stack_add_artifact": recording.add_artifact,
    "stack_add_decision": recording.add_decision,
    "stack_wait": waiting.wait,
    "stack_status": looking.status,
    "stack_tree": looking.tree,
    "stack_get_state": looking.get_state,
    "stack_context_info": context.info,
    "stack_context_preview": context.preview,
    "stack_cache_clear": context.cache_clear,
    "stack_compaction_info": context.compaction_info,
    "stack_get_summary": looking.get_summary,
    "stack_stats": subagents.stats,
    "stack_config": subagents.config,
    "stack_subagent_complete": subagents.complete,
    "stack_subagent_list": subagents.listed,
    "stack_autonomy": autonomy.autonomy,
    "stack_should_push": autonomy.should_push,
    "stack_should_pop": autonomy.should_pop,
    "stack_auto_suggest": autonomy.auto_suggest,
    "stack_autonomy_stats": autonomy.stats,
}


def run(ctx: EventContext, event: ToolCalled) -> str:
    """The tool's result. Raises `Refused` or `NeedsHost`."""
    if event.name not in HANDLERS:
        (nearest,) = get_close_matches(event.name, HANDLERS, n=1, cutoff=0)
        raise Refused(f"There is no tool {one_line(event.name)}. Did you mean {nearest}?")
    if isinstance(ctx.answer, PermitAnswered) and not ctx.answer.allowed:
        raise Refused(
            "The shell permission does not allow that command, so nothing was done. "
            "Leave it out, or use a command that is allowed."
        )
    if isinstance(ctx.answer, CheckFinished) and ctx.answer.status == "aborted":
        raise Refused("The check was interrupted, so the frame is still open.")
    args = _arguments(event)
    moves.active(ctx)
    return _bounded(HANDLERS[event.name](ctx, args))


def _bounded(result: str) -> str:
    if len(result) <= MAX_RESULT:
        return result
    kept = result[: MAX_RESULT - 200]
    return (
        f"{kept}\n… {len(result) - len(kept):,} more characters are left out. "
        "stack_tree with rootID shows one branch, and stack_frame_details one frame."
    )


def _arguments(event: ToolCalled) -> Args:
    model, given = TOOLS[event.name].args, _without_nulls(event.args)
    known = {field.alias for field in model.model_fields.values()}
    # To ignore a frame that is named in the wrong argument would be to act on the active one.
    stray = [k for k, v in given.items() if v and k not in known and k.lower().endswith("id")]
    faults = [f"{one_line(key, 40)}: no such argument" for key in stray[:5]]
    try:
        if not faults:
            return model.model_validate(given)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5]]
    schema = parameters(event.name)
    required = schema.get("required", [])
    names = ", ".join(n if n in required else f"{n}?" for n in schema["properties"])
    raise Refused(f"{'; '.join(faults)}. Call {event.name} again, with {names or 'no arguments'}.")


def _without_nulls(args: dict[str, Any]) -> dict[str, Any]:
    """Some models fill each optional argument with null."""

    def given(values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {key: value for key, value in values.items() if value is not None}

    return {k: [*map(given, v)] if isinstance(v, list) else v for k, v in given(args).items()}
