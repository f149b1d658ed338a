"""OpenAI's Responses API as Codex speaks it: its requests, its tools' names, and the stream."""

import html
import json
import re
import shlex
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from stackd.host.scripted.replies import Call, Reply, call
from stackd.host.scripted.request import Request

Item = dict[str, Any]
_SERVER = "mcp__stackd"
# Ends the id of a call that starts a subagent for whose report the script waits.
_AWAITED = "_awaited"
_PATIENCE_MS = 30_000


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(part.get("text") or part.get("encrypted_content", "") for part in content)
    return str(content or "")


class Responses(Request):
    @cached_property
    def _opening(self) -> int:
        """How many items come before the first message to the agent."""
        for index, item in enumerate(self.body["input"]):
            words = _text(item.get("content"))
            if item.get("role") != "developer" and not words.startswith("<environment_context>"):
                return index
        return 0

    @property
    def messages(self) -> list[Item]:
        return list(self.body["input"][self._opening :])

    @property
    def system(self) -> list[str]:
        return [_text(i["content"]) for i in self.body["input"][: self._opening] if "content" in i]

    @cached_property
    def offered(self) -> dict[str, Item]:
        """The tools that the model may call directly, each with its `namespace`."""
        added = [tool for item in self.body["input"] for tool in item.get("tools", [])]
        return {
            tool["name"]: {**tool, "namespace": group["name"] if "tools" in group else None}
            for group in [*self.body.get("tools", []), *added]
            for tool in group.get("tools", [group])
            if "name" in tool
        }

    @cached_property
    def tools(self) -> dict[str, dict[str, Any]]:
        """In code mode, also those that `exec` describes, which have no schema."""
        described = self.offered.get("exec", {}).get("description", "")
        inner = re.findall(rf"(?m)^### `(?:{_SERVER}__)?(\w+)`", described)
        direct = {name: tool.get("parameters", {}) for name, tool in self.offered.items()}
        return {name: {} for name in inner} | direct

    @cached_property
    def entries(self) -> list[tuple[str, str]]:
        entries = []
        for item in self.messages:
            words = _text(item.get("content"))
            if "output" in item:
                entries.append(("tool", _text(item["output"])))
            elif "call_id" in item or item.get("role") == "assistant":
                # Words and calls are separate items of one reply.
                if words or not entries or entries[-1][0] != "assistant":
                    entries.append(("assistant", words))
            elif hook := re.fullmatch(r"(?s)<hook_prompt[^>]*>(.*)</hook_prompt>", words):
                entries.append(("user", html.unescape(hook[1])))
            elif words.startswith("<subagent_notification>") or "FINAL_ANSWER" in words[:30]:
                entries.append(("tool", words))
            elif words and not re.match(r"<\w+[ _]\w+>", words):
                entries.append(("user", words))
        return entries

    @property
    def kind(self) -> Literal["step", "title", "summary"]:
        about = json.loads(self.body["client_metadata"]["x-codex-turn-metadata"])
        if about.get("request_kind") == "compaction":
            return "summary"
        return "title" if self.body.get("text", {}).get("format") else "step"

    @property
    def folder(self) -> Path:
        return Path(re.findall(r"<cwd>(.*?)</cwd>", json.dumps(self.body["input"]))[-1])

    def unscripted(self) -> Reply | None:
        """Codex needs a second call to wait for a subagent, where a script has only one."""
        results = [item for item in self.messages if "output" in item and "call_id" in item]
        if not results or not results[-1]["call_id"].endswith(_AWAITED):
            return None
        named = re.findall(r'"agent_id":"(.*?)"', _text(results[-1]["output"]))
        return call("wait_agent", timeout_ms=_PATIENCE_MS, **({"targets": named} if named else {}))


def stream(reply: Reply, request: Responses, number: int) -> Iterator[str]:
    def event(kind: str, **fields: Any) -> str:
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    head = {"id": f"resp_{number}"}
    yield event("response.created", response=head)
    items: list[Item] = []
    if reply.text:
        content = [{"type": "output_text", "text": reply.text}]
        items += [
            {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
        ]
    items += [_item(one, request, f"call_{number}_{n}") for n, one in enumerate(reply.calls)]
    for item in items:
        yield event("response.output_item.done", item=item)
    if reply.hang:
        return
    if reply.cut_off:
        why = {"incomplete_details": {"reason": "max_output_tokens"}}
        yield event("response.incomplete", response=head | why)
        return
    prompt = (reply.input_tokens or 0) + reply.cached_tokens
    usage = {
        "input_tokens": prompt,
        "input_tokens_details": {"cached_tokens": reply.cached_tokens},
        "output_tokens": reply.output_tokens,
        "total_tokens": prompt + reply.output_tokens,
    }
    yield event("response.completed", response={**head, "usage": usage})


def _item(one: Call, request: Responses, call_id: str) -> Item:
    name, args = _translated(one, request)
    if one.name == "task" and not one.args.get("background"):
        call_id += _AWAITED
    if name == "exec":
        return {"type": "custom_tool_call", "call_id": call_id, "name": name, "input": args["code"]}
    if name not in request.offered and "exec" in request.offered:
        ours = name.startswith("stack_")
        result = f"await tools.{f'{_SERVER}__' * ours}{name}({json.dumps(args)})"
        code = f"text(({result}).content[0].text)" if ours else f"text({result})"
        return _item(Call("exec", {"code": code}), request, call_id)
    if name == "apply_patch":
        # Without the tool, Codex takes a patch as a command.
        name, args = "exec_command", {"cmd": f"apply_patch <<'PATCH'\n{args}\nPATCH"}
    item = {"type": "function_call", "call_id": call_id, "name": name}
    namespace = request.offered.get(name, {}).get("namespace")
    return item | {"arguments": json.dumps(args)} | ({"namespace": namespace} if namespace else {})


def _translated(one: Call, request: Responses) -> tuple[str, Any]:
    """A call in OpenCode's names, as scripts have them, in those of Codex."""
    match one.name, one.args:
        case "bash", {"command": command}:
            wait = 250 if one.args.get("background") else _PATIENCE_MS
            known = {k: v for k, v in one.args.items() if k in ("workdir", "sandbox_permissions")}
            return "exec_command", {"cmd": command, "yield_time_ms": wait, **known}
        case "read", {"filePath": path}:
            return "exec_command", {"cmd": f"cat {shlex.quote(path)}"}
        case "write", {"filePath": path, "content": content}:
            return _patch(f"Add File: {path}", *(f"+{line}" for line in content.splitlines()))
        case "edit", {"filePath": path, "oldString": old, "newString": new}:
            # A patch replaces whole lines.
            file = request.folder / path
            found = re.search(f".*{re.escape(old)}.*", file.read_text() if file.exists() else "")
            before = found[0] if found else old
            removed = (f"-{line}" for line in before.splitlines())
            added = (f"+{line}" for line in before.replace(old, new, 1).splitlines())
            return _patch(f"Update File: {path}", "@@", *removed, *added)
        case "todowrite", {"todos": todos}:
            kept = (todo for todo in todos if todo["status"] != "cancelled")
            return "update_plan", {
                "plan": [{"step": t["content"], "status": t["status"]} for t in kept]
            }
        case "task", {"prompt": prompt}:
            named = "task_name" in request.tools["spawn_agent"]["properties"]
            more = {"task_name": f"task_{len(request.messages)}", "fork_turns": "none"}
            return "spawn_agent", {"message": prompt} | (more if named else {})
    return one.name, one.args


def _patch(what: str, *lines: str) -> tuple[str, str]:
    return "apply_patch", "\n".join(["*** Begin Patch", f"*** {what}", *lines, "*** End Patch"])
