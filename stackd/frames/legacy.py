"""Frames in the Stack plugin's JSON, which the mirror and `stack_get_state` keep."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from stackd.events.inbound import Count, Id
from stackd.frames.frame import Frame, Move, Status
from stackd.frames.tree import Tree


class _Stored(BaseModel):
    id: Annotated[Id, Field(alias="sessionID")]
    parent: Annotated[str | None, Field(alias="parentSessionID")] = None
    status: Status
    title: str = ""
    criteria: Annotated[str, Field(alias="successCriteria")] = ""
    criteria_short: Annotated[str, Field(alias="successCriteriaCompacted")] = ""
    results: str = ""
    results_short: Annotated[str, Field(alias="resultsCompacted")] = ""
    artifacts: list[str] = []
    decisions: list[str] = []
    created_at: Annotated[Count, Field(alias="createdAt")] = 0
    updated_at: Annotated[Count, Field(alias="updatedAt")] = 0
    reason: Annotated[str, Field(alias="invalidationReason")] = ""
    invalidated_at: Annotated[Count, Field(alias="invalidatedAt")] = 0


def from_legacy(data: dict[str, Any]) -> Frame:
    """An imported frame. It has no owner, and no check, so that a file cannot run a command."""
    old = _Stored.model_validate({key: value for key, value in data.items() if value is not None})
    return Frame(
        **old.model_dump(exclude={"invalidated_at"}),
        kind="task" if old.parent else "root",
        history=[Move(0, old.invalidated_at or old.updated_at, old.status)],
    )


def to_legacy(tree: Tree, frame: Frame) -> dict[str, Any]:
    invalidated = frame.status == "invalidated"
    values = {
        "sessionID": frame.id,
        "parentSessionID": frame.parent,
        "status": frame.status,
        "title": frame.title,
        "successCriteria": frame.criteria,
        "successCriteriaCompacted": frame.criteria_short or frame.criteria,
        "results": frame.results or (None if invalidated else frame.reason or None),
        "resultsCompacted": frame.results_short or frame.results or None,
        "artifacts": frame.artifacts,
        "decisions": frame.decisions,
        "plannedChildren": tree.child_ids(frame),
        "createdAt": frame.created_at,
        "updatedAt": frame.updated_at,
        "invalidationReason": frame.reason if invalidated else None,
        "invalidatedAt": frame.history[-1].at if invalidated and frame.history else None,
    }
    return {key: value for key, value in values.items() if value is not None}


def state_json(tree: Tree, active_id: str | None) -> dict[str, Any]:
    return {
        "version": 1,
        "frames": {frame.id: to_legacy(tree, frame) for frame in tree},
        **({"activeFrameID": active_id} if active_id in tree else {}),
        "rootFrameIDs": [frame.id for frame in tree.roots()],
        "updatedAt": max((frame.updated_at for frame in tree), default=0),
    }
