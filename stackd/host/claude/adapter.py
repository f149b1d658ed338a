"""Claude Code's hooks, as far as they differ from other hosts'."""

import re
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stackd import paths
from stackd.host.bridge import adapter
from stackd.host.bridge.adapter import Hook
from stackd.host.bridge.cancel import Cancel
from stackd.host.bridge.commands import PREFIX
from stackd.host.bridge.mcp import Json
from stackd.host.bridge.session import Session
from stackd.host.bridge.transcript import Transcript
from stackd.host.claude import forks, steps
from stackd.host.claude.conversation import LAST, NOTIFICATION, Conversation

_CALL_ID = "claudecode/toolUseId"
# A server named `stackd__more` has the same prefix, and its tools are not ours to allow.
_OURS = re.compile(rf"{PREFIX}stack(?:_[a-z]+)+")
# The host writes its transcript ten times a second.
_FLUSH_S, _COPY_S = 0.5, 3
_STAY = (
    "stackd checks the files in this folder, and would not see work in a worktree. Work here, or "
    "ask the user to start again with `claude --worktree`."
)


class Adapter(adapter.Adapter):
    name, title = "claude", "Claude Code"
    question_tool = "AskUserQuestion"

    def __init__(self, serving: bool = True) -> None:
        super().__init__(serving)
        self._conversations: defaultdict[str, Conversation] = defaultdict(Conversation)
        self._callers: dict[str, Session] = {}
        self._delegated: dict[str, Json] = {}
        """The arguments of the calls whose subagent is yet to start."""
        self._reported: set[str] = set()
        self._latest: dict[str, Hook] = {}
        self._first_in_fork: dict[str, Hook] = {}

    def hook(self, fields: Json, cancel: Cancel) -> Json:
        # The host's own helpers, such as the summariser, are subagents without a type.
        if fields.get("agent_id") and not fields.get("agent_type"):
            return {}
        if fields.get("hook_event_name") == "SubagentStart":
            fields = fields | self._delegation(fields.get("agent_type"))
        elif "prompt" in fields and not str(fields["prompt"]).startswith(NOTIFICATION):
            self._follow_worktree(str(fields.get("session_id")), str(fields.get("cwd")))
        if first := self._first_in_fork.pop(str(fields.get("session_id")), None):
            self._copy_task(first, _COPY_S)
            first.session.user_message(first.text("prompt"))
        return super().hook(fields, cancel)

    def caller(self, meta: Json) -> tuple[Session, str | None] | None:
        call = str(meta.get(_CALL_ID))
        session = self._callers.pop(call, None)
        return (session, call) if session else None

    def from_model(self, meta: Json) -> bool:
        return _CALL_ID in meta

    def is_ours(self, hook: Hook) -> bool:
        return bool(_OURS.fullmatch(hook.text("tool_name")))

    def is_users(self, hook: Hook) -> bool:
        return not hook.text("prompt").startswith(NOTIFICATION)

    def step(self, hook: Hook) -> Json:
        failed = hook.event not in ("PreToolUse", "PermissionRequest", "PostToolUse")
        result = hook.text("error") or hook.json("tool_response")
        step = steps.step(hook.text("tool_name"), _args(hook), hook.text("cwd"), result, failed)
        duration = hook.text("duration_ms")
        return step | {"duration_ms": int(duration) if duration.isdecimal() else 0}

    def transcript(self, hook: Hook) -> Transcript | None:
        session, path = hook.session, hook.text("transcript_path")
        self._latest[session.id] = hook
        if session.parent and path:
            path = str(Path(path).with_suffix("") / "subagents" / f"agent-{session.id}.jsonl")
        return self.follow_transcript(session, path)

    def read(self, session: Session, line: Json) -> Json | None:
        # A fork begins with a copy of replies that are paid for.
        if line.get("requestSessionId", session.top.id) != session.top.id:
            return None
        return self._conversations[session.id].read(line)

    def continuation(self, text: str) -> Json:
        return {"hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": text}}

    def turn(self, hook: Hook) -> Json:
        turn = super().turn(hook)
        if hook.session.parent:
            return turn
        jobs = len(_list(hook.json("background_tasks")))
        hook.session.background = lambda: self._still_waiting(hook)
        agent = "plan" if turn["read_only"] else ""
        goal = self._conversations[hook.session.id].goal
        return turn | {"background": jobs, "agent": agent, "rival": goal}

    def abort_turn(self, session: Session) -> None:
        # `claude -p` exits on a provider's error without waiting for its hook.
        if hook := self._latest.get(session.id):
            self.read_transcript(hook, final=True)
        if session.running and (error := self._conversations[session.id].error):
            session.turn_ended(Cancel(), finish="error", error=error)
        super().abort_turn(session)

    def on_session_start(self, hook: Hook) -> Json:
        if hook.text("source") == "fork":
            paths.private_dir(paths.state_dir())
            forks.marker(hook.session.id).touch()
        return super().on_session_start(hook)

    def on_user_prompt_submit(self, hook: Hook) -> Json:
        session, is_command = hook.session, self.command.match(hook.text("prompt"))
        if forks.marker(session.id).exists() and not self._copy_task(hook) and not is_command:
            # The daemon must hear of the origin first, and that shows only once the turn runs.
            self._first_in_fork[session.id] = hook
            return {}
        answer = super().on_user_prompt_submit(hook)
        conversation = self._conversations[session.id]
        conversation.error = ""
        if is_command and "decision" not in answer:
            conversation.goal = False
        return answer

    def on_pre_tool_use(self, hook: Hook) -> Json:
        call = hook.text("tool_use_id")
        if denied := super().on_pre_tool_use(hook):
            return denied
        if hook.text("tool_name") == "EnterWorktree" and hook.session.supervised:
            return adapter.denial(hook, _STAY)
        if hook.text("tool_name") == "Agent":
            self._delegated[call] = _args(hook)
        elif hook.text("tool_name") == self.question_tool:
            # A run may end at this question, with no later hook to count its tokens.
            self._read_reply(hook, call)
        if not self.is_ours(hook):
            return {}
        self._callers[call] = hook.session
        # These tools run no command of the agent's. A rule of the user's that denies them wins.
        return {"hookSpecificOutput": {"hookEventName": hook.event, "permissionDecision": "allow"}}

    def on_post_tool_use(self, hook: Hook) -> Json:
        session = hook.session
        self._reported.add(hook.text("tool_use_id"))
        self.read_transcript(hook)
        if not self.is_ours(hook):
            session.step(**self.step(hook))
        if hook.event == "PostToolUse":
            todos = steps.todos(hook.text("tool_name"), _args(hook), session.top.id)
            if todos is not None:
                session.todos(todos)
        return {}

    on_post_tool_use_failure = on_post_tool_use

    def on_post_tool_batch(self, hook: Hook) -> Json:
        """All of a reply's calls have ended. A refused or malformed one shows only here."""
        for call in _list(hook.json("tool_calls")):
            if call["tool_use_id"] not in self._reported:
                self._delegated.pop(call["tool_use_id"], None)
                self.on_post_tool_use(hook._replace(fields=hook.fields | call))
            self._reported.discard(call["tool_use_id"])
        match hook.json("context_window"):
            case {"context_window_size": int(size)}:
                self._conversations[hook.session.id].window = size
        return self.before_model(hook)

    def on_subagent_start(self, hook: Hook) -> Json:
        self.read_transcript(hook)
        hook.session.user_message(hook.text("prompt"))
        return self.before_model(hook)

    def on_stop(self, hook: Hook) -> Json:
        self._read_reply(hook, LAST)
        self._replied.add(hook.session.id)
        if self._message_is_queued(hook):
            return {}
        answer = super().on_stop(hook)
        if answer and self._message_is_queued(hook):
            return {}
        # A queued message cancelled the wait. Show its notices now, before they are stale.
        gave_way = hook.cancel.superseded and self._latest.get(hook.session.id) is hook
        notices = self._take_notices(hook.session) if gave_way else ""
        return {"systemMessage": notices} if notices else answer

    def on_stop_failure(self, hook: Hook) -> Json:
        """Report the provider's error without its status: this hook cannot resume a turn."""
        self.read_transcript(hook, final=True)
        if hook.session.running:
            error = hook.text("last_assistant_message") or hook.text("error")
            hook.session.turn_ended(Cancel(), finish="error", error=error)
        return {}

    def _read_reply(self, hook: Hook, call: str) -> None:
        """Read the transcript up to the reply with that call, which may be yet to be written."""
        seen = self._conversations[hook.session.id].calls

        def arrived() -> bool:
            self.read_transcript(hook, final=True)
            return call in seen

        _until(arrived, _FLUSH_S)
        seen.clear()

    def _follow_worktree(self, id: str, folder: str) -> None:
        """A worktree is a project of its own, so a session that has moved starts anew there."""
        if id in self.sessions and _worktree(folder) != _worktree(self.sessions[id].project.name):
            del self.sessions[id]

    def _delegation(self, kind: object) -> Json:
        """A starting subagent's title and task. They start in the order of their calls."""
        for call, args in list(self._delegated.items()):
            if args.get("subagent_type", kind) == kind and self._delegated.pop(call, None):
                return {"agent_type": args.get("description") or kind, "prompt": args.get("prompt")}
        return {}

    def _copy_task(self, hook: Hook, seconds: float = 0) -> bool:
        """Give a fork its origin's task. With `seconds` to wait, this is the last try."""
        session = hook.session
        origin = _until(lambda: forks.origin(session.id, hook.text("transcript_path")), seconds)
        if origin:
            session.open(**(session.opened or {}) | {"fork_of": origin})
        elif seconds:
            self.show(session.id, "This fork's origin is unknown. Give its check again: /stack")
        if origin or seconds:
            forks.marker(session.id).unlink(missing_ok=True)
        return bool(origin)

    def _message_is_queued(self, hook: Hook) -> bool:
        """Whether a message waits for the turn's end, which a continuation would put off.

        It is the user's, or tells the agent how a job went. The stop after it is judged.
        """
        self.read_transcript(hook, final=True)
        queued = self._conversations[hook.session.id].queued
        if any(map(self.command.match, queued)) and hook.session.supervised:
            self.show(hook.session.id, "Your command comes first. Say go on to resume the work.")
        # The host's own commands start no turn, so they can wait.
        waits = any(self.command.match(text) or not text.startswith("/") for text in queued)
        if waits:
            queued.clear()
        return waits

    def _still_waiting(self, hook: Hook) -> int:
        """Counts background jobs as 1 until a message is queued, which cancels the wait."""
        if self._message_is_queued(hook):
            hook.session.running = hook.cancel.superseded = True
            hook.cancel.set()
        return 1


def _worktree(folder: str) -> str:
    """The name of the host's worktree that holds this folder, or ""."""
    return folder.partition("/.claude/worktrees/")[2].partition("/")[0]


def _until(look: Callable[[], Any], seconds: float) -> Any:
    deadline = time.monotonic() + seconds
    while not (found := look()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return found


def _args(hook: Hook) -> Json:
    args = hook.json("tool_input")
    return args if isinstance(args, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
