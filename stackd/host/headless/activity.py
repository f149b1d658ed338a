"""What a run is given, and what OpenCode does with it, in the same terms for both versions."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Task:
    text: str
    checks: tuple[str, ...] = ()
    model: str | None = None
    agent: str | None = None
    variant: str | None = None
    session: str | None = None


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
    """A question or a request for permission, which nobody was there to answer."""

    at: int
    text: str


@dataclass(frozen=True)
class Remark:
    """Something that OpenCode itself says."""

    at: int
    text: str


Activity = Said | Used | Refused | Remark
_SUBJECTS = ("command", "filePath", "path", "pattern", "url", "title", "description", "sessionID")


def from_part(part: dict[str, Any]) -> Said | Used | None:
    """A finished part of an assistant's message. Both versions print these in one shape."""
    if part["type"] == "text" and (at := part.get("time", {}).get("end")):
        return Said(at, part["text"]) if part["text"].strip() else None
    if part["type"] != "tool" or part["state"]["status"] not in ("completed", "error"):
        return None
    state = part["state"]
    metadata = state.get("metadata") or {}
    status = metadata.get("metadata", metadata).get("exit")
    problem = state.get("error") or (f"exit status {status}" if status else "")
    return Used(state["time"]["end"], part["tool"], _subject(state["input"]), str(problem))


def _subject(args: dict[str, Any]) -> str:
    for name in ("children", "todos"):
        if isinstance(items := args.get(name), list):
            named = (item for item in items if isinstance(item, dict))
            return "; ".join(str(item.get("title") or item.get("content")) for item in named)
    return str(next((args[name] for name in (*_SUBJECTS, "results") if name in args), ""))


def questions(asked: dict[str, Any]) -> str:
    return "The agent asked: " + " ".join(str(q["question"]) for q in asked["questions"])
