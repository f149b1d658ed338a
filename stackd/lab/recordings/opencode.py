"""An OpenCode export, as the events that the plugin would have sent.

An export holds neither files nor the results of checks. So each different edit is taken for a new
state of the files, and frames are replayed without their checks.
"""

import json
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from pydantic import ValidationError

from stackd.errors import UserError
from stackd.events.inbound import EVENT, Event
from stackd.lab.recordings.opencode_shapes import Info, Message, Part
from stackd.lab.recordings.recording import PROJECT, mistake, well_formed

_KINDS = {
    **dict.fromkeys(("bash", "shell"), "bash"),
    **dict.fromkeys(("read", "webfetch"), "read"),
    **dict.fromkeys(("grep", "glob", "list", "lsp", "websearch"), "search"),
    **dict.fromkeys(("edit", "multiedit", "patch", "apply_patch"), "edit"),
    **dict.fromkeys(("task", "subagent"), "subagent"),
    "write": "write",
    "todowrite": "todo",
}
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_TEXT_LIMIT = 8000
_Fields = dict[str, Any]


def events(members: Iterable[tuple[str, Any, str]]) -> Iterator[Event]:
    session, numbers, conversation = None, count(), _Conversation()
    for key, value, where in members:
        try:
            if key == "info":
                session = session or Info.model_validate(value).id
            if key != "messages":
                continue
            message = Message.model_validate(value)
            if message.sanitized:
                raise UserError(
                    f"{where}: this export is sanitized, so it holds placeholders in place of "
                    "the words and commands that stackd judges. Export it without --sanitize."
                )
            session = session or message.session
            for fields in conversation.events_of(message):
                name = str(next(numbers))
                own = {"id": name, "turn": name, "project": PROJECT, "session": session}
                yield EVENT.validate_json(well_formed(json.dumps(own | fields, ensure_ascii=False)))
        except ValidationError as error:
            raise mistake(where, error) from None


class _Conversation:
    def __init__(self) -> None:
        self._files = "start"

    def events_of(self, message: Message) -> Iterator[_Fields]:
        at = message.completed or message.created
        if message.role == "compaction" or message.summary is True:
            yield {"type": "compaction", "phase": "started", "at": message.created}
            yield {"type": "compaction", "phase": "finished", "at": at}
        elif message.role == "user" and message.words:
            yield {"type": "user.message", "text": message.words, "files": self._files, "at": at}
        elif message.role == "assistant":
            calls = message.calls
            for call in calls:
                yield from ({"at": call.ended or at, **fields} for fields in self._call(call))
            yield from ({"at": at, **fields} for fields in self._reply(message, calls))

    def _call(self, call: Part) -> Iterator[_Fields]:
        args = call.input if isinstance(call.input, dict) else {}
        if call.tool.startswith("stack_"):
            args = _without_checks(args)
            yield {"type": "tool.called", "name": call.tool, "args": args, "files": self._files}
            return
        kind, failed = _KINDS.get(call.tool, "other"), call.status == "error"
        text = str(args.get("command")) if kind == "bash" else json.dumps(args, ensure_ascii=False)
        paths = _written_paths(args) if kind in ("edit", "write") and not failed else []
        if paths:
            self._files = str(zlib.crc32(text.encode(errors="replace")))
        yield {
            "type": "step.finished",
            "tool": kind,
            "name": call.tool,
            "input": _shortened(text),
            "output": _shortened(call.result),
            "exit": call.exit,
            "error": failed,
            "paths": paths,
            "files": self._files if paths else None,
            "duration_ms": max(0, call.ended - call.started) if call.started else 0,
        }
        if kind == "todo" and not failed and isinstance(items := args.get("todos"), list):
            yield {"type": "todos.updated", "todos": [_todo(item) for item in items]}

    def _reply(self, message: Message, calls: list[Part]) -> Iterator[_Fields]:
        tokens = message.read + message.written + message.reasoned + message.cache_written
        yield {
            "type": "model.finished",
            "tokens": tokens,
            "cost": message.cost,
            "context": tokens + message.cache_read,
            "final": not calls,
        }
        if finish := _finish(message, calls):
            yield {
                "type": "turn.ended",
                "text": message.words,
                "finish": finish,
                "error": message.error,
                "agent": message.agent,
                "read_only": message.agent == "plan",
                "files": self._files,
            }


def _finish(message: Message, calls: list[Part]) -> str | None:
    """How the turn ended with this message, if it did."""
    if message.error:
        return "aborted" if "abort" in message.error.lower() else "error"
    errors = " ".join(call.result for call in calls if call.status == "error")
    if "user rejected permission" in errors:
        return "refused"
    if "user dismissed this question" in errors:
        return "dismissed"
    if calls or message.finish in (None, "tool-calls", "unknown"):
        return None
    return "length" if message.finish == "length" else "stop"


def _written_paths(args: _Fields) -> list[str]:
    path = args.get("filePath") or args.get("path")
    return [str(path)] if path else _PATCHED.findall(str(args.get("patchText")))


def _todo(item: Any) -> _Fields:
    fields = item if isinstance(item, dict) else {"content": item}
    known = fields.get("status") in ("in_progress", "completed", "cancelled")
    return {"text": str(fields.get("content")), "status": fields["status"] if known else "pending"}


def _without_checks(args: _Fields) -> _Fields:
    if isinstance(children := args.get("children"), list):
        args = args | {"children": [c | {"check": ""} for c in children if isinstance(c, dict)]}
    return {name: value for name, value in args.items() if name != "check"}


def _shortened(text: str) -> str:
    half = _TEXT_LIMIT // 2
    return text if len(text) <= _TEXT_LIMIT else f"{text[:half]}\n…\n{text[-half:]}"
