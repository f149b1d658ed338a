"""The questions of a host's question tool, as text."""

from typing import Any


def questions_text(questions: list[dict[str, Any]]) -> str:
    """OpenCode 1, Claude Code and Codex all give them in this shape."""
    return "\n".join(with_options(q["question"], q.get("options") or []) for q in questions)


def with_options(question: str, options: list[dict[str, str]]) -> str:
    lines = [question]
    for option in options:
        label, meaning = option["label"], option.get("description")
        lines.append(f"- {label}: {meaning}" if meaning and meaning != label else f"- {label}")
    return "\n".join(lines)
