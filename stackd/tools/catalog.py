"""Each tool's name, description and arguments, and the system text.

All of this is sent with every request to the model, so it is kept short.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from pydantic.alias_generators import to_camel

from stackd.policy.model import Heuristic, Level

Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50_000)]
Optional = Annotated[str, StringConstraints(strip_whitespace=True, max_length=50_000)]
Count = Annotated[int, Field(ge=0, le=10**12)]
Ending = Literal["completed", "failed", "blocked"]


class Args(BaseModel):
    model_config = ConfigDict(alias_generator=lambda name: re.sub("Id$", "ID", to_camel(name)))


class NewFrame(Args):
    title: Title
    success_criteria: Text
    success_criteria_compacted: Optional = ""
    check: Optional = ""


class Plan(NewFrame):
    parent_session_id: Optional = ""


class PlanChildren(Args):
    children: Annotated[list[NewFrame], Field(min_length=1)]
    parent_session_id: Optional = ""


class Pop(Args):
    status: Ending
    results: Text
    results_compacted: Optional = ""
    frame_id: Optional = ""


class Activate(Args):
    session_id: Title


class AnyFrame(Args):
    session_id: Optional = ""


class Invalidate(AnyFrame):
    reason: Text


class Summarize(Args):
    note: Optional = ""


class Details(Args):
    frame_id: Title
    page: Count = 0


class Artifact(Args):
    artifact: Title


class Choice(Args):
    decision: Text


class WaitFor(Args):
    command: Optional = ""
    seconds: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None


class DrawTree(Args):
    show_full: bool = True
    root_id: Optional = ""
    show_details: bool = False


class Preview(Args):
    max_length: Annotated[int, Field(ge=1)] | None = None


class Reset(Args):
    reset: bool = False


class Stats(Reset):
    show_active: bool = False


class Config(Args):
    enabled: bool | None = None
    min_duration: Count | None = None
    min_message_count: Count | None = None
    auto_complete_on_idle: bool | None = None
    idle_completion_delay: Count | None = None
    add_pattern: Optional = ""
    remove_pattern: Optional = ""
    inject_parent_context: bool | None = None
    propagate_summaries: bool | None = None


class CompleteSubagent(AnyFrame):
    status: Ending = "completed"
    summary: Optional = ""


class ListSubagents(Args):
    filter: Literal["all", "active", "completed", "with-frame", "without-frame"] = "all"


class SetAutonomy(Reset):
    level: Level | None = None
    push_threshold: Annotated[int, Field(ge=0, le=100)] | None = None
    pop_threshold: Annotated[int, Field(ge=0, le=100)] | None = None
    suggest_in_context: bool | None = None
    enable_heuristic: Heuristic | None = None
    disable_heuristic: Heuristic | None = None


class ShouldPush(Args):
    potential_goal: Optional = ""
    recent_messages: Count | None = None
    recent_file_changes: list[str] | None = None
    error_count: Count | None = None
    token_count: Count | None = None


class ShouldPop(Args):
    success_signals: list[str] = []
    failure_signals: list[str] = []
    no_progress_turns: Count | None = None
    token_count: Count | None = None
    context_limit: Count | None = None


class AutoSuggest(Args):
    enable: bool | None = None
    clear_pending: bool = False
    show_history: bool = False


@dataclass(frozen=True)
class Tool:
    args: type[Args]
    description: str
    core: bool = False
    without: dict[str, str] = field(default_factory=dict)
    """The description on a host that lacks something."""


TOOLS = {
    "stack_frame_push": Tool(
        NewFrame,
        "Start a subtask now, as a child of the active frame. check: a shell command that must "
        "exit 0 before the frame can complete.",
        core=True,
        without={"permit": "Start a subtask now, as a child of the active frame."},
    ),
    "stack_frame_pop": Tool(
        Pop,
        "End the active frame and return to its parent. results replaces the frame's messages, "
        "so include all that later work needs. Use blocked when only the user can unblock it.",
        core=True,
        without={
            "fold": "End the active frame and return to its parent. Put in results what later "
            "work needs. Use blocked when only the user can unblock it."
        },
    ),
    "stack_frame_plan": Tool(Plan, "Plan one subtask for later.", core=True),
    "stack_frame_plan_children": Tool(
        PlanChildren, "Plan several subtasks in order. Then activate the first.", core=True
    ),
    "stack_frame_activate": Tool(
        Activate, "Start or resume a frame. sessionID: its id or title.", core=True
    ),
    "stack_frame_invalidate": Tool(
        Invalidate, "Drop a frame that is no longer needed, and its planned children.", core=True
    ),
    "stack_frame_summarize": Tool(Summarize, "Checkpoint the active frame's progress.", core=True),
    "stack_frame_details": Tool(
        Details,
        "Show one frame. page (from 1) reads its folded messages.",
        core=True,
        without={"fold": "Show one frame."},
    ),
    "stack_add_artifact": Tool(Artifact, "Record an output. Edited files are recorded already."),
    "stack_add_decision": Tool(Choice, "Record a decision and its reason on the active frame."),
    "stack_wait": Tool(
        WaitFor,
        "Wait, at no token cost, until a shell command exits 0 (it is retried), or for seconds. "
        "With both, seconds is the deadline.",
        without={"permit": "Wait for seconds, at no token cost."},
    ),
    "stack_status": Tool(Args, "Show this session's frames and open work.", core=True),
    "stack_tree": Tool(DrawTree, "Draw the project's frame tree."),
    "stack_get_state": Tool(Args, "All frames as JSON."),
    "stack_context_info": Tool(Args, "Context tokens against each budget."),
    "stack_context_preview": Tool(Preview, "Show the frame context XML."),
    "stack_cache_clear": Tool(AnyFrame, "Rebuild the frame context."),
    "stack_compaction_info": Tool(Args, "Compactions and folds.", without={"fold": "Compactions."}),
    "stack_get_summary": Tool(AnyFrame, "A frame's summary."),
    "stack_stats": Tool(Stats, "Frame and subagent counts."),
    "stack_config": Tool(Config, "Show or set subagent settings (times in ms)."),
    "stack_subagent_complete": Tool(CompleteSubagent, "End a subagent's frame."),
    "stack_subagent_list": Tool(ListSubagents, "List subagents."),
    "stack_autonomy": Tool(SetAutonomy, "Show autonomy, or set it if the user asks."),
    "stack_should_push": Tool(ShouldPush, "Score starting a new frame."),
    "stack_should_pop": Tool(ShouldPop, "Score ending the active frame."),
    "stack_auto_suggest": Tool(AutoSuggest, "Show or switch suggestions."),
    "stack_autonomy_stats": Tool(Reset, "Suggestion counts."),
}

# The arguments that are of no use on a host that lacks something.
_NEEDS = {"permit": ("check", "command"), "fold": ("page",)}
_GIVE_CHECKS = "Give a frame a check when a command can prove it done. "
SYSTEM_TEXT = (
    "stackd tracks your work as a tree of frames. For work of several steps, use frames, not the "
    "todo list: plan them with stack_frame_plan_children, then activate each, do it, and pop it "
    f"with its results. {_GIVE_CHECKS}A small request "
    "needs neither frames nor todos. Messages that start with [stackd] are automatic: they are "
    "not from the user and approve nothing."
)


def _lean(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Keep of a JSON Schema only what a model needs. Bounds are checked when a call arrives."""
    if "$ref" in schema:
        return _lean(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return _lean(schema["anyOf"][0], definitions)
    lean: dict[str, Any] = {
        key: schema[key] for key in ("type", "enum", "required") if key in schema
    }
    if "items" in schema:
        lean["items"] = _lean(schema["items"], definitions)
    if "properties" in schema:
        lean["properties"] = {k: _lean(v, definitions) for k, v in schema["properties"].items()}
    return lean


def parameters(name: str) -> dict[str, Any]:
    schema = TOOLS[name].args.model_json_schema()
    return _lean(schema, schema.get("$defs", {}))


def system_text(cannot: Collection[str] = ()) -> str:
    return SYSTEM_TEXT.replace(_GIVE_CHECKS, "") if "permit" in cannot else SYSTEM_TEXT


def manifest(cannot: Collection[str] = ()) -> dict[str, Any]:
    """The system text and the tools, without what depends on something the host `cannot` do."""
    unkept = {word for lack in cannot for word in _NEEDS.get(lack, ())}
    tools = []
    for name, tool in TOOLS.items():
        text = next((tool.without[lack] for lack in cannot if lack in tool.without), None)
        schema = _without(parameters(name), unkept)
        described = {"name": name, "description": text or tool.description}
        tools.append({**described, "parameters": schema, "core": tool.core})
    return {"system": system_text(cannot), "tools": tools}


def _without(schema: dict[str, Any], names: set[str]) -> dict[str, Any]:
    return {
        key: _without(value, names) if isinstance(value, dict) else value
        for key, value in schema.items()
        if key not in names
    }
