"""Passes a host's hooks and tool calls to its sessions: the part that is alike on every host.

A host's package has `adapter.Adapter`, a subclass that fills in the abstract methods. A hook named
`PostToolUse` goes to `on_post_tool_use`, so a subclass adds or changes an event by such a method.
Each takes a `Hook` and gives the host's answer; one that raises gives `{}`.
"""

import json
import logging
import os
import re
import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple

from stackd import paths
from stackd.host.bridge.cancel import Cancel
from stackd.host.bridge.commands import HOOK_TOOL, PREFIX
from stackd.host.bridge.link import Link, take_lease
from stackd.host.bridge.mcp import Json, Refused, encode
from stackd.host.bridge.project import Project
from stackd.host.bridge.session import Session
from stackd.host.bridge.transcript import Transcript
from stackd.host.questions import questions_text
from stackd.text import one_line, printable

HALTED = "stackd has ended this turn. Call no more tools, and say in one line where you are."
_USERS_ONLY = "Only the user can give stackd a command. Begin that text in another way."
_TURN_MOVES_ON = ("UserPromptSubmit", "PostToolBatch", "Stop", "SubagentStop")
_log = logging.getLogger(__name__)


class Hook(NamedTuple):
    event: str
    fields: Json
    session: Session
    """The subagent's, if the event has an `agent_id`."""
    cancel: Cancel

    def text(self, name: str) -> str:
        """The field if it is text, and otherwise ""."""
        value = self.fields.get(name)
        return value if isinstance(value, str) else ""

    def json(self, name: str) -> object:
        """The field, parsed if the host has passed an object or a list as text."""
        if self.text(name).startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                return json.loads(self.text(name))
        return self.fields.get(name)


class Adapter(ABC):
    name: ClassVar[str]
    """As `--host` takes it."""
    title: ClassVar[str]
    cannot: ClassVar[tuple[str, ...]] = ("fold", "permit", "cost")
    question_tool: ClassVar[str] = ""
    """The tool that holds the agent until the person has answered."""
    filters_environment: ClassVar[bool] = False
    """The host hides variables from its servers, so they are read from its own process."""
    command: ClassVar[re.Pattern[str]] = re.compile(r"\s*(?:/stack(?!\S)|stackd:)")
    """What a message begins with when the rest is the words of `/stack`."""

    def __init__(self, serving: bool = True) -> None:
        self.serving = serving
        """False in a `command_hook`, which speaks for a session without opening it again."""
        self.host = self.name
        self.link = Link(self._on_outage, take_lease() if serving else "")
        self.sessions: dict[str, Session] = {}
        self._projects: dict[Path, Project] = {}
        self._transcripts: dict[tuple[str, str], Transcript] = {}
        self._counted: set[str] = set()
        self._uncounted: set[str] = set()
        self._scheduled: set[str] = set()
        self._replied: set[str] = set()
        self._notices: defaultdict[str, list[str]] = defaultdict(list)
        self._lock = threading.RLock()
        self._reading = threading.RLock()

    # What each host does in its own way.

    @abstractmethod
    def caller(self, meta: Json) -> tuple[Session, str | None] | None:
        """The session that calls a `stack_*` tool, and the call's id. None refuses the call."""

    @abstractmethod
    def from_model(self, meta: Json) -> bool:
        """Whether a call with this `_meta` is the model's, which must not pass for a hook."""

    @abstractmethod
    def step(self, hook: Hook) -> Json:
        """The arguments of `Session.step`. Before the tool runs, only `tool` and `input` count."""

    @abstractmethod
    def read(self, session: Session, line: Json) -> Json | None:
        """Take in a new line of the transcript. Gives the fields of `model.finished`, if any."""

    @abstractmethod
    def continuation(self, text: str) -> Json:
        """The answer to Stop that has the agent go on with this text."""

    def halt(self, hook: Hook) -> Json:
        """The answer that ends the turn. Should the agent go on even so, its tools are denied."""
        return {"continue": False, "stopReason": "stackd has ended the turn."}

    def turn(self, hook: Hook) -> Json:
        """The fields of `turn.ended` for a Stop, such as `background`, `read_only` or `rival`."""
        plans = hook.text("permission_mode") == "plan"
        return {"text": hook.text("last_assistant_message"), "read_only": plans}

    def fork_of(self, transcript: str) -> str | None:
        """The session of which the one with this transcript is a copy."""
        return None

    def is_users(self, hook: Hook) -> bool:
        """Whether a UserPromptSubmit is a message at all, and not the host's own."""
        return True

    def transcript(self, hook: Hook) -> Transcript | None:
        """The hook's session's transcript. It is kept, and read on from where it stopped."""
        return self.follow_transcript(hook.session, hook.text("transcript_path"))

    def abort_turn(self, session: Session) -> None:
        """End the turn and its checks, as the user pressed Esc or the host is exiting."""
        session.interrupt()
        if session.running and not session.halted:
            session.turn_ended(Cancel(), finish="aborted")

    # The events that hosts share.

    def on_session_start(self, hook: Hook) -> Json:
        """After a compaction, tell the agent of its frames again. Other starts need nothing."""
        if hook.text("source") != "compact":
            return {}
        hook.session.tell("compaction", phase="finished")
        return self.before_model(hook)

    def on_user_prompt_submit(self, hook: Hook) -> Json:
        session, text, said = hook.session, hook.text("prompt"), ""
        self.read_transcript(hook, final=True)
        if not self.is_users(hook) or (not session.parent and text.strip() in self._scheduled):
            return {}
        # A run's task is all task, however it begins.
        if not (session.parent or session.project.run) and (command := self.command.match(text)):
            reply = session.command(text[command.end() :].strip())
            order, shown = reply.get("order") or {}, printable(reply.get("text") or "")
            if order.get("do") != "prompt":
                return {"decision": "block", "reason": shown}
            self.show(session.id, shown)
            text = order["text"]
            said = f"[stackd] stackd has taken that command, and runs its checks. Your task: {text}"
        session.user_message(text)
        answer = self.before_model(hook, said)
        if session.halted:
            return {"decision": "block", "reason": self._take_notices(session) or HALTED}
        return answer

    def on_pre_tool_use(self, hook: Hook) -> Json:
        session = hook.session
        if not (self.is_ours(hook) or session.halted or session.top.halted):
            step = self.step(hook)
            if step["tool"] in ("other", "subagent") and self._sends_stack_command(hook):
                return denial(hook, _USERS_ONLY)
            if step["tool"] == "bash" and (refusal := session.refusal(step["input"])):
                return denial(hook, refusal)
            session.before_tool(step["tool"], step.get("input", ""), hook.cancel)
        if session.halted or session.top.halted:
            return denial(hook, HALTED)
        if question := self.question(hook):
            session.asks(hook.text("tool_name"), question)
        return {}

    def on_permission_request(self, hook: Hook) -> Json:
        """The host is about to ask the person. No hook tells of the answer, only of the result."""
        step = self.step(hook)
        subject = ", ".join(step.get("paths") or ()) or step.get("input", "")
        asked = f"Allow {hook.text('tool_name')}: {one_line(subject, 500)}"
        hook.session.asks(hook.text("tool_name"), self.question(hook) or asked)
        return {}

    def on_post_tool_use(self, hook: Hook) -> Json:
        """The transcript is read first. To report todos, do so and then call this."""
        self._replied.add(hook.session.id)
        self.read_transcript(hook)
        if not self.is_ours(hook):
            hook.session.step(**self.step(hook))
        return self.before_model(hook)

    def on_stop(self, hook: Hook) -> Json:
        session = hook.session
        self.read_transcript(hook, final=True)
        # A host may write a reply to its transcript only after the hook.
        if session.id in self._replied - self._counted and not session.parent:
            self._warn_tokens_uncounted(session)
        self._replied.add(session.id)
        if session.halted:
            session.running = False
            return {}
        text = session.turn_ended(hook.cancel, **self.turn(hook))
        return self.continuation(text) if text and not session.parent else {}

    def on_subagent_stop(self, hook: Hook) -> Json:
        return self.on_stop(hook) if hook.session.parent else {}

    def on_interrupt(self, hook: Hook) -> Json:
        self.read_transcript(hook, final=True)
        self.abort_turn(hook.session)
        return {}

    # For those methods to use.

    def question(self, hook: Hook) -> str:
        """What a call of the host's question tool asks, with the options. "" for another tool."""
        match hook.json("tool_input"):
            case {"questions": list(questions)} if hook.text("tool_name") == self.question_tool:
                return questions_text(questions)
        return ""

    def is_ours(self, hook: Hook) -> bool:
        return hook.text("tool_name").startswith(PREFIX)

    def before_model(self, hook: Hook, said: str = "") -> Json:
        """The answer to a hook after which the model is asked: its notes, or the turn's end."""
        notes = "\n\n".join(filter(None, [said, hook.session.before_request(hook.cancel)]))
        if hook.session.halted or hook.session.top.halted:
            return self.halt(hook)
        context = {"hookEventName": hook.event, "additionalContext": notes}
        return {"hookSpecificOutput": context} if notes else {}

    def follow_transcript(
        self, session: Session, path: str, from_start: bool = False
    ) -> Transcript | None:
        with self._reading:
            if path and (session.id, path) not in self._transcripts:
                self._transcripts[session.id, path] = Transcript(path, from_start)
            return self._transcripts.get((session.id, path))

    def read_transcript(self, hook: Hook, final: bool = False) -> None:
        """Give the transcript's new lines to `read`. With `final`, no limit ends the turn."""
        session = hook.session
        with self._reading:
            transcript = self.transcript(hook)
            for line in transcript.new() if transcript else ():
                try:
                    usage = self.read(session, line)
                except (AttributeError, LookupError, TypeError, ValueError):
                    self._warn_tokens_uncounted(session)
                    continue
                if usage:
                    self._counted.add(session.id)
                    session.tell("model.finished", **{"final": final, **usage})

    def show(self, session: str, text: str) -> None:
        """Tell the person with the next answer to a hook of that session or, with "", of any."""
        self._notices[session].append(text)

    def session(
        self, id: str, directory: str, agent: str = "", title: str = "", transcript: str = ""
    ) -> Session:
        """The session, or that subagent of it, announced to the daemon on first use.

        A subagent's caller is not announced here, as another server may be in charge of it.
        """
        with self._lock:
            top = self.sessions.get(id) or self._make(id, self._project(directory), None)
            session = top
            if agent and agent != id:
                session = self.sessions.get(agent) or self._make(agent, top.project, top)
            if self.serving and not session.opened:
                folder = os.path.realpath(directory)
                session.open(
                    host=self.host,
                    title=title,
                    parent=session.parent and id,
                    env={k: v for k, v in os.environ.items() if k.startswith("STACK_")},
                    can=["baseline", "checkpoints", "refuse"],
                    cannot=self.cannot,
                    folder="" if folder == top.project.name else folder,
                    fork_of=None if session.parent else self.fork_of(transcript),
                    run=None if session.parent else top.project.run,
                )
            return session

    # For the server.

    def instructions(self, client: Json) -> str:
        from stackd.tools import catalog

        self.host = f"{self.name} {client.get('version', '')}".strip()
        return catalog.system_text(self.cannot)

    def tools(self) -> list[Json]:
        from stackd.tools import catalog

        core = self.link.connect(paths.project_root(Path.cwd())) == "core"
        return [
            {"name": t["name"], "description": t["description"], "inputSchema": t["parameters"]}
            for t in catalog.manifest(self.cannot)["tools"]
            if t["core"] or not core
        ]

    def call(self, name: str, arguments: Json, meta: Json, cancel: Cancel) -> str:
        if name == HOOK_TOOL:
            if self.from_model(meta):
                raise Refused("Only the host's hooks may call this.")
            return encode(self.hook(arguments, cancel))
        caller = self.caller(meta)
        if caller is None:
            raise Refused(
                "stackd cannot tell which session calls, as its hooks have not run. Go on without "
                f"its tools, and tell the user to run `stackd doctor --host {self.name}`."
            )
        return caller[0].tool(name, arguments, caller[1], cancel)

    def hook(self, fields: Json, cancel: Cancel) -> Json:
        """The answer to any hook. Input that is of no use, or a fault of ours, gives `{}`."""
        text = defaultdict(str, {k: v for k, v in fields.items() if isinstance(v, str)})
        event = text["hook_event_name"]
        handler = getattr(self, "on" + re.sub("(?=[A-Z])", "_", event[:50]).lower(), None)
        if not (handler and event[:1].isupper() and 0 < len(text["session_id"]) <= 200):
            return {}
        try:
            where = text["cwd"] or str(Path.cwd())
            about = text["agent_id"], text["agent_type"], text["transcript_path"]
            session = self.session(text["session_id"], where, *about)
            if event in _TURN_MOVES_ON:
                session.answered()
            elif event.startswith("PostToolUse"):
                session.answered(text["tool_name"])
            answer: Json = handler(Hook(event, fields, session, cancel))
        except Exception:
            _log.exception("%s failed", event)
            return {}
        # What a subagent's hook says goes only to that subagent's transcript.
        notices = "" if cancel.is_set() or session.parent else self._take_notices(session)
        return {**answer, "systemMessage": notices} if notices else answer

    def close(self) -> None:
        for session in reversed(list(self.sessions.values())):
            self.abort_turn(session)
        self.link.flush()

    def _sends_stack_command(self, hook: Hook) -> bool:
        """True if this call sends or schedules `/stack`, which would pass for the user's own."""
        if hook.text("tool_name").startswith("mcp__"):
            return False
        given = hook.json("tool_input")
        if any(self.command.match(re.sub(r"^[^\w/]+", "", text)) for text in _texts(given)):
            return True
        if isinstance(given, dict) and isinstance(prompt := given.get("prompt"), str):
            self._scheduled.add(prompt.strip())
        return False

    def _make(self, id: str, project: Project, parent: Session | None) -> Session:
        show = partial(self.show, parent.id if parent else id)
        self.sessions[id] = Session(id, project, self.link, show, parent)
        return self.sessions[id]

    def _project(self, directory: str) -> Project:
        root = paths.project_root(Path(directory))
        if root not in self._projects:
            self._projects[root] = Project(str(root), partial(self.show, ""))
        return self._projects[root]

    def _take_notices(self, session: Session) -> str:
        texts = [*self._notices.pop("", []), *self._notices.pop(session.top.id, [])]
        return printable("\n".join(f"stackd: {text}" for text in texts))

    def _warn_tokens_uncounted(self, session: Session) -> None:
        if session.top.id not in self._uncounted:
            self._uncounted.add(session.top.id)
            self.show(
                session.top.id,
                f"{self.title}'s transcript cannot be read, so tokens are not counted and their "
                "limit does not hold. All else works.",
            )

    def _on_outage(self) -> None:
        self.show(
            "",
            f"The daemon does not answer. {self.title} goes on unsupervised until it is back. "
            "`stackd doctor` can tell why.",
        )


def denial(hook: Hook, reason: str) -> Json:
    denied = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": hook.event, **denied}}


def _texts(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        match waiting.pop():
            case str(text):
                yield text
            case dict(fields):
                waiting += fields.values()
            case list(items):
                waiting += items
