"""What a thread's transcript, which Codex calls a rollout, tells beyond the hooks."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from stackd.host.bridge.mcp import Json
from stackd.host.bridge.transcript import Transcript

_LAG_S = 0.25


class Rollout(Transcript):
    """`look` updates the attributes. `new` gives only lines written after this was created."""

    def __init__(self, path: str) -> None:
        super().__init__(path, from_start=True)
        self.about: Json = {}
        """The first line: where the thread comes from."""
        self.window = 0
        self.plans = False
        self.cannot_write = False
        """The sandbox is read-only, and nobody can approve more."""
        self.has_goal = False
        """Codex's own `/goal` drives the turn."""
        self.ending: Json | None = None
        """The fields of `turn.ended` for the latest turn, once Codex has closed it."""
        self._headless = False
        self._ended: set[str] = set()
        self._commands: set[str] = set()
        self._subagents: dict[str, Rollout | None] = {}
        self._unread: deque[Json] = deque()
        self._lock = threading.RLock()
        for line in super().new():
            self._take(line)
        # The host that ran them has gone.
        self._commands.clear()
        self._subagents.clear()

    def look(self) -> None:
        with self._lock:
            for line in super().new():
                self._take(line)
                self._unread.append(line)

    def new(self) -> Iterator[Json]:
        self.look()
        while self._unread:
            yield self._unread.popleft()

    def await_end(self, call: str) -> None:
        """Wait briefly for a command's end to be written, which may lag behind its hook."""
        deadline = time.monotonic() + _LAG_S
        self.look()
        while self._ended and call not in self._ended and time.monotonic() < deadline:
            time.sleep(0.001)
            self.look()

    def background(self) -> int:
        """How many of the thread's commands and subagents are still at work."""
        with self._lock:
            self.look()
            return len(self._commands) + sum(map(self._works, self._subagents))

    def give_up_on_commands(self) -> None:
        """Stop waiting for the commands that still run, or a server would hold up every stop."""
        with self._lock:
            self._ended |= self._commands
            self._commands.clear()

    def _works(self, thread: str) -> bool:
        if not (own := self._subagents[thread]):
            # Transcripts are in sessions/YEAR/MONTH/DAY.
            found = next(self.path.parent.glob(f"../../../*/*/*/rollout-*-{thread}.jsonl"), None)
            if not found:
                return True
            own = self._subagents[thread] = Rollout(str(found))
        deque(own.new(), maxlen=0)
        return own.ending is None

    def _take(self, line: Json) -> None:
        with suppress(AttributeError, LookupError, TypeError):
            self._note(line["type"], line["payload"])

    def _note(self, kind: str, payload: Json) -> None:
        match payload.get("type", kind), payload:
            case "session_meta", _:
                self.about = self.about or payload
            case "task_started", _:
                self.ending = None
                trigger = payload.get("turn_attribution", {}).get("turn_trigger")
                # Nothing is written when the user clears the goal.
                self.has_goal, self._headless = trigger == "goal", trigger == "exec"
                self.window = payload.get("model_context_window") or 0
                self.plans = payload.get("collaboration_mode_kind") == "plan"
            case "turn_context", {"sandbox_policy": {"type": sandbox}, "approval_policy": asking}:
                nobody = self._headless and payload.get("approvals_reviewer") == "user"
                self.cannot_write = sandbox == "read-only" and (asking == "never" or nobody)
            case "task_complete", {"error": {"message": str(message)}}:
                self.ending = {"finish": "error", "error": message}
            case "task_complete", _:
                self.ending = {"finish": "stop"}
            case "turn_aborted", _:
                self.ending = {"finish": "aborted"}
            case "thread_goal_updated", {"goal": {"status": status}}:
                self.has_goal = status == "active"
            case "world_state", {"state": {"command_sessions": {"sessions": dict(commands)}}}:
                for process, state in commands.items():
                    if state and state.get("status") == "Running" and process not in self._ended:
                        self._commands.add(process)
                    elif not state or "status" in state:
                        self._commands.discard(process)
            case "item_completed", {"item": item}:
                self._note_item(item)

    def _note_item(self, item: Json) -> None:
        self._ended.add(item["id"])
        match item:
            case {"type": "CommandExecution", "process_id": process}:
                self._ended.add(process)
                self._commands.discard(process)
            case {"type": "SubAgentActivity", "kind": "started", "agent_thread_id": str(thread)}:
                self._subagents.setdefault(thread, None)
            case {"type": "CollabAgentToolCall", "tool": "spawn_agent", "receiver_thread_ids": ids}:
                self._subagents |= {thread: self._subagents.get(thread) for thread in ids}
