"""What a run is given, and what the host does with it, in the same terms for every host."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

NOBODY = (
    "Nobody is there to answer in this run, so this is refused. Do not get round the refusal. "
    "Finish what can be done without it, and say what is left."
)


@dataclass(frozen=True)
class Task:
    """The command line of `stackd run`."""

    text: str
    checks: tuple[str, ...] = ()
    model: str | None = None
    agent: str | None = None
    variant: str | None = None
    session: str | None = None
    latest: bool = False
    """Go on with the project's latest session."""
    policy: Path | None = None
    limits: dict[str, float] = field(default_factory=dict)
    """Values for the policy's `[limits]`, by name."""
    protect: tuple[str, ...] = ()
    allow_test_changes: bool = False
    host: str = "opencode"
    continued: bool = False
    """A plan sends the agent on, and no person does."""
    values: dict[str, Any] = field(default_factory=dict)
    """Policy values by dotted key, from the plan that the task is part of."""


@dataclass(frozen=True)
class Said:
    at: int
    text: str


@dataclass(frozen=True)
class Used:
    """A tool call has ended."""

    at: int
    tool: str
    subject: str
    problem: str


@dataclass(frozen=True)
class Refused:
    """A request for permission, which nobody was there to grant."""

    at: int
    text: str


@dataclass(frozen=True)
class Remark:
    """A message from the host itself, such as a warning."""

    at: int
    text: str


@dataclass(frozen=True)
class Question:
    """A call of the host's question tool, which holds the agent until it is dismissed."""

    text: str
    path: str
    """Where the host's API dismisses it."""


Activity = Said | Used | Refused | Remark
_SUBJECTS = (
    "command",
    "filePath",
    "file_path",
    "path",
    "pattern",
    "url",
    "title",
    "subject",
    "description",
    "sessionID",
)


def used(at: int, tool: str, args: dict[str, Any], error: str | None, status: int | None) -> Used:
    return Used(at, tool, _subject(args), error or (f"exit status {status}" if status else ""))


def _subject(args: dict[str, Any]) -> str:
    for name in ("children", "todos"):
        if isinstance(items := args.get(name), list):
            named = (item for item in items if isinstance(item, dict))
            return "; ".join(str(item.get("title") or item.get("content")) for item in named)
    return str(next((args[name] for name in (*_SUBJECTS, "results") if name in args), ""))
