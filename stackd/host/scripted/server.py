"""The scripted model's server: it follows scripts, and records what it was asked."""

import json
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from stackd.host.scripted import claude, wires
from stackd.host.scripted.replies import Reply, error, fitted
from stackd.host.scripted.request import Request, Wire
from stackd.host.scripted.responses import Responses, stream

Answer = Callable[[Request], Reply | str]
Step = Reply | str | Answer


@dataclass
class Script:
    steps: Sequence[Step] | Answer
    when: str
    requests: list[Request] = field(default_factory=list)

    def answer(self, request: Request, index: int) -> Reply:
        if callable(self.steps):
            step: Step = self.steps
        elif index < len(self.steps):
            step = self.steps[index]
        else:
            step = error(400, f"The script has no reply number {index + 1}")
        reply = step(request) if callable(step) else step
        return Reply(reply) if isinstance(reply, str) else reply


class ScriptedModel:
    """Listens on a free loopback port while it is entered."""

    def __init__(self) -> None:
        self.requests: list[Request] = []
        """The agent's steps, of every script."""
        self.side_requests: list[Request] = []
        """Requests for a title or a summary."""
        self.summary = "Summary of the work so far."
        self.closed = threading.Event()
        self._scripts: list[Script] = []
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, steps: Sequence[Step] | Answer, when: str = "") -> Script:
        """Answer the conversations in which a user message holds `when`.

        The newest script that matches is used, and one without `when` only if no other does.
        A subagent's first message is its prompt, so it can have a script of its own.
        """
        script = Script(steps, when)
        self._scripts.insert(0, script)
        return script

    def answer(self, request: Request) -> tuple[Reply, int]:
        """Gives the reply to a request, and a unique number for it."""
        if isinstance(request, Responses) and (own := request.unscripted()):
            return own, time.monotonic_ns()
        with self._lock:
            (self.requests if request.kind == "step" else self.side_requests).append(request)
            number = len(self.requests) + len(self.side_requests)
            script = self._match(request)
            if request.kind == "title":
                return Reply("Scripted session"), number
            if request.kind == "summary":
                # The summary names the script, which is how it goes on after the compaction.
                return Reply(f"{self.summary} {script.when if script else ''}".strip()), number
            if script is None:
                return error(400, "No script matches this conversation"), number
            index = len(script.requests)
            script.requests.append(request)
        return script.answer(request, index), number

    def _match(self, request: Request) -> Script | None:
        # stackd's note to a subagent quotes its caller's task, so the user's own words go first.
        own = [text.partition("[stackd]")[0] for text in request.said]
        for words in ("\n".join(own), "\n".join(request.said)):
            for script in self._scripts:
                if script.when and script.when in words:
                    return script
        scripts = sorted(self._scripts, key=lambda script: bool(script.when))
        return next((script for script in scripts if script.when in request.text), None)


class _Server(ThreadingHTTPServer):
    model: ScriptedModel


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # A host that aborts a turn hangs up.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        wire: Wire = "openai" if "/chat/completions" in self.path else "anthropic"
        about = json.loads(raw), len(raw), time.monotonic()
        codex = self.path.endswith("/responses")
        request = Responses("responses", *about) if codex else Request(wire, *about)
        model = self.server.model
        reply, number = model.answer(request)
        model.closed.wait(reply.delay)
        while reply.until and not reply.until.wait(0.05) and not model.closed.is_set():
            pass
        if reply.status != 200:
            problem = {"type": "error", "error": {"type": "api_error", "message": reply.text}}
            self._send(reply, "application/json", json.dumps(problem))
            return
        if claude.offers(request.tools):
            reply = reply.but(calls=tuple(map(claude.fitted, reply.calls)))
        reply = reply.but(
            calls=tuple(fitted(call, request.tools) for call in reply.calls),
            input_tokens=len(raw) // 4 if reply.input_tokens is None else reply.input_tokens,
        )
        if isinstance(request, Responses):
            self._send(reply, "text/event-stream", "".join(stream(reply, request, number)))
            return
        encode = wires.openai if wire == "openai" else wires.anthropic
        self._send(reply, "text/event-stream", "".join(encode(reply, request.model, number)))

    def _send(self, reply: Reply, content_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", content_type)
        if reply.hang:
            self.send_header("Connection", "close")
        else:
            self.send_header("Content-Length", str(len(body)))
        if reply.retry_after is not None:
            self.send_header("Retry-After", f"{reply.retry_after:g}")
        self.end_headers()
        self.wfile.write(body)
        if reply.hang:
            self.server.model.closed.wait()
