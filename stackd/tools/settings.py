"""Changing a session's own policy values from a tool."""

from typing import Any

from pydantic import ValidationError

from stackd.session.event_context import EventContext
from stackd.tools.call import Refused


def apply(ctx: EventContext, section: str, values: dict[str, Any], reset: bool = False) -> None:
    """Set the values that are not None. With `reset`, the section's earlier ones go first."""
    changes = {f"{section}.{key}": value for key, value in values.items() if value is not None}
    if not changes and not reset:
        return
    if ctx.session is not ctx.top:
        raise Refused("A subagent cannot change its caller's settings. Go on with your task.")
    try:
        ctx.policy.changed(changes)
    except ValidationError as error:
        raise Refused(f"Nothing was changed: {error.errors()[0]['msg']}.") from None
    earlier = ctx.session.settings.items()
    kept = {k: v for k, v in earlier if not (reset and k.startswith(f"{section}."))}
    ctx.session.settings = kept | changes
    ctx.refresh_policy()


def shown(values: dict[str, Any]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        return ", ".join(value) or "none" if isinstance(value, tuple) else str(value)

    return "\n".join(f"{label}: {text(value)}" for label, value in values.items())
