"""A request to the model, read the same way whichever wire it came by."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from stackd.host.scripted import claude

Wire = Literal["openai", "anthropic", "responses"]


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if part.get("type") == "text")
    return str(content or "")


@dataclass(frozen=True)
class Request:
    wire: Wire
    body: dict[str, Any]
    size: int
    at: float
    """When it arrived, by `time.monotonic`."""

    @property
    def model(self) -> str:
        return str(self.body["model"])

    @property
    def messages(self) -> list[dict[str, Any]]:
        """As they were on the wire, without the system prompt."""
        if self.wire == "anthropic":
            # Claude Code gives what hooks add as a message of the system's.
            return [
                m | {"role": "user"} if m["role"] == "system" else m for m in self.body["messages"]
            ]
        return [m for m in self.body["messages"] if m["role"] != "system"]

    @property
    def system(self) -> list[str]:
        if self.wire == "anthropic":
            return [block["text"] for block in self.body.get("system", [])]
        return [_text(m["content"]) for m in self.body["messages"] if m["role"] == "system"]

    @cached_property
    def tools(self) -> dict[str, dict[str, Any]]:
        """Each tool's name, and the schema of its arguments."""
        tools = [tool.get("function", tool) for tool in self.body.get("tools") or []]
        return {t["name"]: t.get("parameters") or t.get("input_schema") or {} for t in tools}

    @cached_property
    def entries(self) -> list[tuple[str, str]]:
        """The conversation as (user, assistant or tool; its text)."""
        entries = []
        for message in self.messages:
            content = message.get("content")
            blocks = content if isinstance(content, list) else []
            results = [block for block in blocks if block.get("type") == "tool_result"]
            entries += [("tool", _text(result.get("content"))) for result in results]
            if _text(content) or not results:
                entries.append((message["role"], _text(content)))
        return entries

    @property
    def said(self) -> list[str]:
        """The messages in the user's role, stackd's own among them."""
        return [text for role, text in self.entries if role == "user"]

    @property
    def results(self) -> list[str]:
        return [text for role, text in self.entries if role == "tool"]

    @property
    def last(self) -> str:
        """All that has come since the model last spoke."""
        spoke = [i for i, (role, _) in enumerate(self.entries) if role == "assistant"]
        return "\n".join(text for _, text in self.entries[spoke[-1] + 1 if spoke else 0 :])

    @property
    def text(self) -> str:
        return "\n".join(text for _, text in self.entries)

    @property
    def kind(self) -> Literal["step", "title", "summary"]:
        if self.tools:
            return "summary" if claude.SUMMARY_REQUEST in self.last else "step"
        return "title" if re.search(r"(?i)\btitle\b", "".join(self.system)[:300]) else "summary"
