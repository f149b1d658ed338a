"""What Claude Code's transcript of a session tells that its hooks do not."""

from dataclasses import dataclass, field
from typing import Any

NOTIFICATION = "<task-notification>"
"""How the message begins with which the host reports that background work has ended."""
LAST = ""


@dataclass
class Conversation:
    goal: bool = False
    """The host's own `/goal` is at work."""
    queued: list[str] = field(default_factory=list)
    """The messages with which the host will start the next turn."""
    calls: set[str] = field(default_factory=set)
    """The ids of the tool calls that have been read, and LAST for a reply that ends the turn."""
    error: str = ""
    """The provider's, if that has ended the latest turn."""
    window: int = 0
    _counted: dict[str, int] = field(default_factory=dict)

    def read(self, line: dict[str, Any]) -> dict[str, Any] | None:
        """Take in a line. Gives the fields of `model.finished`, if it tells of new tokens."""
        match line:
            case {"type": "assistant", "isApiErrorMessage": True, "message": {"content": blocks}}:
                self.error = " ".join(block.get("text", "") for block in blocks)
            case {"type": "assistant", "message": message}:
                self.error = ""
                self.calls.discard(LAST)
                self.calls.update(block["id"] for block in message["content"] if "id" in block)
                if message.get("stop_reason") not in (None, "tool_use"):
                    self.calls.add(LAST)
                return self._usage(message["id"], message["usage"])
            case {"attachment": {"type": "goal_status", **status}}:
                self.goal = not (status.get("met") or status.get("failed"))
            case {"type": "queue-operation", "operation": "enqueue"}:
                self.queued.append(str(line.get("content")))
            case {"type": "queue-operation", "content": content} if content in self.queued:
                self.queued.remove(content)
            case {"type": "queue-operation"}:
                self.queued.clear()
        return None

    def _usage(self, message: str, usage: dict[str, Any]) -> dict[str, Any] | None:
        """Each block of a reply repeats its usage, and a later one may have more output."""
        tokens = usage["input_tokens"] + usage["output_tokens"]
        tokens += usage.get("cache_creation_input_tokens") or 0
        new = tokens - self._counted.get(message, 0)
        if new <= 0:
            return None
        self._counted[message] = tokens
        context = tokens + (usage.get("cache_read_input_tokens") or 0)
        return {"tokens": new, "context": context, "window": self.window}
