"""Benchmark runs: a line holds a task and the steps that an agent took."""

from collections.abc import Iterator
from typing import Annotated, Any, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from stackd.errors import UserError
from stackd.events.inbound import Count, Event, Id, StepFinished, ToolKind, UserMessage
from stackd.lab.recordings.recording import PROJECT, Label, Recording, Text, mistake, well_formed

_KINDS: dict[str, ToolKind] = {kind: kind for kind in get_args(ToolKind)}


class _Step(BaseModel):
    tool: str
    input: str | None = None
    output: str | None = None
    exit: Annotated[int, Field(ge=-(2**32), le=2**32)] | None = None


class _Run(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Id
    task: Text
    steps: list[_Step]
    resolved: bool | None = None
    stuck_from: Count | None = None


def recording(row: dict[str, Any], where: str) -> Recording:
    try:
        run = _Run.model_validate(row)
    except ValidationError as error:
        raise mistake(where, error) from None
    if len(run.steps) > 1 and not any(step.input or step.output for step in run.steps):
        raise UserError(
            f"{where}: no step has an `input` or an `output`, so each would pass for a repeat"
        )
    return Recording(_events(run), Label(run.resolved, "stuck_from" in row, run.stuck_from))


def _events(run: _Run) -> Iterator[Event]:
    yield UserMessage(id="task", project=PROJECT, session=run.id, text=run.task)
    for number, step in enumerate(run.steps):
        yield StepFinished(
            id=str(number),
            project=PROJECT,
            session=run.id,
            tool=_KINDS.get(step.tool.strip().lower(), "other"),
            input=well_formed(step.input or ""),
            output=well_formed(step.output or ""),
            exit=step.exit,
            paths=[],
        )
