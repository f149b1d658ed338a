"""A script's calls in Claude Code's names."""

import re
from typing import Any

from stackd.host.scripted.replies import Call

SUMMARY_REQUEST = "Respond with TEXT ONLY. Do NOT call any tools."
"""Claude Code asks for a summary with its tools still on offer."""

_TOOLS = {"task": "Agent", "todowrite": "TodoWrite", "question": "AskUserQuestion"}


def offers(tools: dict[str, Any]) -> bool:
    return "Read" in tools


def fitted(one: Call) -> Call:
    """A call that already has Claude Code's name stays as it is."""
    if one.name.startswith("stack_"):
        return Call(f"mcp__stackd__{one.name}", one.args)
    if not one.name.islower() or one.name.startswith("mcp__"):
        return one
    args = {re.sub("(?=[A-Z])", "_", key).lower(): value for key, value in one.args.items()}
    if one.name == "task":
        background = args.pop("background", False)
        args |= {"subagent_type": "general-purpose", "run_in_background": background}
    elif one.name == "todowrite":
        args["todos"] = [
            {"content": todo["content"], "status": todo["status"], "activeForm": todo["content"]}
            for todo in args["todos"]
        ]
    elif one.name == "question":
        args["questions"] = [{"multiSelect": False, **asked} for asked in args["questions"]]
    return Call(_TOOLS.get(one.name, one.name.capitalize()), args)
