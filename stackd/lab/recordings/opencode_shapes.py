"""The fields of an exported message that replay needs, as OpenCode 1 and 2 each name them."""

import re
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, AliasPath, BaseModel, Field, model_validator

from stackd.events.inbound import Amount, Count, Id
from stackd.lab.recordings.recording import Text
from stackd.policy.values import Lower

_Status = Literal["pending", "streaming", "running", "completed", "error"]
# What `--sanitize` puts in place of a text, on both versions.
_PLACEHOLDER = re.compile(r"\[redacted:[\w-]+:[^\]\s]+\]")


def _at(*places: str) -> Any:
    """A field that stands at the first of these dotted places that exists."""
    return Field(validation_alias=AliasChoices(*(AliasPath(*p.split(".")) for p in places)))


class Info(BaseModel):
    id: Id


class Output(BaseModel):
    text: Text = ""


class Part(BaseModel):
    type: str
    text: Text = ""
    synthetic: bool = False
    continuation: Annotated[bool, _at("metadata.stackd")] = False
    tool: Annotated[Text, _at("tool", "name")] = ""
    status: Annotated[_Status, Lower, _at("state.status")] = "pending"
    input: Annotated[dict[str, Any] | str, _at("state.input")] = {}
    output: Annotated[
        Text | list[Output] | None,
        _at("state.output", "state.content", "state.error.message", "state.error"),
    ] = None
    exit: Annotated[int | None, _at("state.metadata.exit")] = None
    started: Annotated[Count, _at("state.time.start", "time.ran")] = 0
    ended: Annotated[Count, _at("state.time.end", "time.completed")] = 0

    @property
    def result(self) -> str:
        if isinstance(self.output, list):
            return "\n".join(item.text for item in self.output)
        return self.output or ""


class Message(BaseModel):
    role: Annotated[str, Lower, _at("role", "type")]
    session: Annotated[Id, _at("sessionID")] = "export"
    text: Text = ""
    parts: Annotated[list[Part], _at("parts", "content")] = []
    agent: Text = ""
    finish: str | None = None
    summary: object = None
    error: Annotated[Text, _at("error.name", "error.type")] = ""
    created: Annotated[Count, _at("time.created")] = 0
    completed: Annotated[Count, _at("time.completed")] = 0
    cost: Amount = 0
    read: Annotated[Count, _at("tokens.input")] = 0
    written: Annotated[Count, _at("tokens.output")] = 0
    reasoned: Annotated[Count, _at("tokens.reasoning")] = 0
    cache_read: Annotated[Count, _at("tokens.cache.read")] = 0
    cache_written: Annotated[Count, _at("tokens.cache.write")] = 0

    @model_validator(mode="before")
    @classmethod
    def _flat(cls, data: Any) -> Any:
        nested = isinstance(data, dict) and isinstance(data.get("info"), dict)
        return data | data["info"] if nested else data

    @property
    def words(self) -> str:
        spoken = (p for p in self.parts if p.type == "text" and not (p.synthetic or p.continuation))
        return self.text or "\n".join(part.text for part in spoken)

    @property
    def sanitized(self) -> bool:
        texts = (self.text, *(text for part in self.parts for text in (part.text, part.result)))
        return any(_PLACEHOLDER.fullmatch(text) for text in texts)

    @property
    def calls(self) -> list[Part]:
        """Finished tool calls. A part named `stackd` is a headless run's continuation."""
        return [p for p in self.parts if p.status in ("completed", "error") and p.tool != "stackd"]
