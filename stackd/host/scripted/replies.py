"""What a script is made of."""

import threading
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Call:
    name: str
    args: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[Call, ...] = ()
    reasoning: str = ""
    """Comes first, and is signed on the Anthropic wire."""
    cut_off: bool = False
    """The reply ends at the output limit."""
    finish: str | None = None
    """The finish reason on the wire, in place of the one that fits the reply."""
    hang: bool = False
    """The stream stays open after the text and the calls, and never ends."""
    status: int = 200
    """Any other status makes `text` the provider's error message."""
    retry_after: float | None = None
    delay: float = 0
    """Seconds before the answer starts."""
    until: threading.Event | None = None
    """The answer does not start before this is set. One that is never set makes a hang."""
    input_tokens: int | None = None
    """Without those read from the cache. By default, a quarter of the request's bytes."""
    output_tokens: int = 10
    cached_tokens: int = 0

    def but(self, **changes: Any) -> "Reply":
        return replace(self, **changes)


def say(text: str, **more: Any) -> Reply:
    return Reply(text, **more)


def call(name: str, /, **args: Any) -> Reply:
    return Reply(calls=(Call(name, args),))


def bash(command: str, **args: Any) -> Reply:
    return call("bash", command=command, **args)


def subagent(prompt: str, **args: Any) -> Reply:
    return call("task", description="Delegate", prompt=prompt, subagent_type="general", **args)


def together(*replies: Reply) -> Reply:
    """One reply with all of their text, and their calls in parallel."""
    return Reply("".join(r.text for r in replies), tuple(c for r in replies for c in r.calls))


def error(status: int, message: str = "Scripted failure", **more: Any) -> Reply:
    return Reply(message, status=status, **more)


# Scripts use OpenCode 1's names for tools and arguments. These are OpenCode 2's.
_OTHER_NAMES = {"bash": "shell", "task": "subagent", "filePath": "path", "subagent_type": "agent"}


def fitted(one: Call, tools: dict[str, dict[str, Any]]) -> Call:
    """The call in the names of the host that offers `tools`, so that one script serves both."""

    def offered(name: str, names: dict[str, Any]) -> str:
        return _OTHER_NAMES[name] if name not in names and _OTHER_NAMES.get(name) in names else name

    name = offered(one.name, tools)
    known = tools.get(name, {}).get("properties", {})
    return Call(name, {offered(key, known): value for key, value in one.args.items()})
