"""The short forms in which a case writes its events."""

import zlib
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from stackd.policy.values import Lower

Fields = dict[str, Any]
# The key that says what a move is, and the keys that may go with it.
_FORMS = {
    "user": (),
    "run": ("exit", "output"),
    "edit": ("content",),
    "todos": ("done",),
    "call": ("args",),
    "stop": (),
    "check": ("output",),
    "minutes": (),
    "event": ("args",),
    "events": (),
}


class Move(BaseModel):
    model_config = ConfigDict(extra="forbid")

    user: str = ""
    run: str = ""
    edit: str = ""
    todos: list[str] = []
    call: str = ""
    stop: str = ""
    check: Annotated[Literal["passed", "failed", "timeout", "not_found"], Lower] = "passed"
    minutes: Annotated[float, Field(ge=0, le=10**6)] = 0
    event: str = ""
    events: list["Move"] = []

    exit: int = 0
    output: str = ""
    content: str | None = None
    done: list[str] = []
    args: Fields = {}
    times: Annotated[int, Field(ge=1)] = 1

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if len(self.model_fields_set & _FORMS.keys()) != 1:
            raise ValueError(f"give exactly one of {', '.join(_FORMS)}")
        if stray := self.model_fields_set - {self.form, "times", *_FORMS[self.form]}:
            raise ValueError(f"{min(stray)} does not go with {self.form}")
        return self

    @property
    def form(self) -> str:
        return next(name for name in _FORMS if name in self.model_fields_set)

    @property
    def size(self) -> int:
        return self.times * max(1, sum(move.size for move in self.events))


def unrolled(moves: list[Move]) -> Iterator[Move]:
    for move in moves:
        for _ in range(move.times):
            yield from unrolled(move.events) if move.form == "events" else [move]


class World:
    """The files and the clock that a case's moves act on."""

    def __init__(self) -> None:
        self.now = 1000
        self._files: dict[str, str] = {}
        self._edits = 0

    def events(self, move: Move) -> Iterator[Fields]:
        """The events of a move. The runner handles `check`, which answers the core's order."""
        self.now += 1000 + round(move.minutes * 60_000)
        if move.form == "edit":
            self._edits += 1
            content = f"edit {self._edits}" if move.content is None else move.content
            self._files[move.edit] = content
        files = str(zlib.crc32(repr(sorted(self._files.items())).encode()))
        step = {"type": "step.finished", "files": files}
        match move.form:
            case "user":
                yield {"type": "user.message", "text": move.user, "files": files}
            case "run":
                shell = {"input": move.run, "output": move.output, "exit": move.exit}
                yield step | {"tool": "bash", **shell}
            case "edit":
                yield step | {
                    "tool": "edit",
                    "input": f"{move.edit} {content}",
                    "paths": [move.edit],
                }
            case "todos":
                todos = [{"text": text, "status": "completed"} for text in move.done]
                todos += [{"text": text, "status": "pending"} for text in move.todos]
                yield {"type": "todos.updated", "todos": todos}
            case "call":
                yield {"type": "tool.called", "name": move.call, "args": move.args, "files": files}
            case "stop":
                yield {"type": "turn.ended", "text": move.stop, "files": files}
            case "event":
                yield {"type": move.event, "files": files, **move.args}
