"""An MCP server on stdio that has only tools. The host waits for it at every start, and the
official SDK takes a second to import."""

import json
import logging
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, Protocol

from stackd import __version__
from stackd.host.bridge.cancel import Cancel
from stackd.host.bridge.commands import SERVER

Json = dict[str, Any]

_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_INVALID, _NO_METHOD, _INTERNAL = -32600, -32601, -32603
_log = logging.getLogger(__name__)


class Tools(Protocol):
    def instructions(self, client: Json) -> str: ...
    def tools(self) -> list[Json]: ...
    def call(self, name: str, arguments: Json, meta: Json, cancel: Cancel) -> str: ...


class Refused(Exception):
    """Raise it to answer a tool call with an error."""


class Server:
    def __init__(self, tools: Tools, out: IO[bytes]) -> None:
        self._tools, self._out = tools, out
        self._running: dict[int | str, Cancel] = {}
        self._writing = threading.Lock()

    def serve(self, lines: IO[bytes]) -> None:
        """Answer each request from a thread of its own, until the host closes the pipe."""
        for line in lines:
            try:
                message = json.loads(line.decode(errors="replace"))
            except (ValueError, RecursionError):
                # The host would wait for as long as a check may take, were there no answer.
                message = _id_of_unparsed(line)
            self._receive(message)

    def _receive(self, message: object) -> None:
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": int(id) | str(id)}}:
                if cancel := self._running.get(id):
                    cancel.set()
            case {"id": int(id) | str(id), "method": method, **rest}:
                cancel = self._running[id] = Cancel()
                request = (id, method, _object(rest.get("params")), cancel)
                threading.Thread(target=self._answer, args=request, daemon=True).start()

    def _answer(self, id: int | str, method: object, params: Json, cancel: Cancel) -> None:
        methods: dict[object, Callable[[], Json]] = {
            "initialize": lambda: self._initialize(params),
            "ping": dict,
            "tools/list": lambda: {"tools": self._tools.tools()},
            "tools/call": lambda: self._call(params, cancel),
        }
        answer: Json
        try:
            if not isinstance(method, str):
                answer = {"error": {"code": _INVALID, "message": "The request cannot be read."}}
            elif method not in methods:
                answer = {"error": {"code": _NO_METHOD, "message": "Method not found"}}
            else:
                answer = {"result": methods[method]()}
        except Exception as error:
            _log.exception("%s failed", method)
            answer = {"error": {"code": _INTERNAL, "message": f"stackd failed: {error}"}}
        self._running.pop(id, None)
        with self._writing, suppress(OSError):
            self._out.write(encode({"jsonrpc": "2.0", "id": id, **answer}).encode() + b"\n")
            self._out.flush()

    def _initialize(self, params: Json) -> Json:
        asked = params.get("protocolVersion")
        return {
            "protocolVersion": asked if asked in _VERSIONS else _VERSIONS[-1],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": SERVER, "version": __version__},
            "instructions": self._tools.instructions(_object(params.get("clientInfo"))),
        }

    def _call(self, params: Json, cancel: Cancel) -> Json:
        arguments, meta = _object(params.get("arguments")), _object(params.get("_meta"))
        try:
            text = self._tools.call(str(params.get("name")), arguments, meta, cancel)
        except Refused as refusal:
            return {"content": [{"type": "text", "text": f"Refused: {refusal}"}], "isError": True}
        return {"content": [{"type": "text", "text": text}]}


def encode(value: object) -> str:
    """JSON with no half of a surrogate pair in it, which strict readers refuse."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _id_of_unparsed(line: bytes) -> Json:
    """The id of a request that is nested too deeply to parse. Hosts put it first or last."""
    found = re.search(rb'^\{(?:"jsonrpc": ?"2.0", ?)?"id": ?(\d{1,18})', line) or re.search(
        rb'"id": ?(\d{1,18})\}\s*$', line[-60:]
    )
    return {"id": int(found[1]), "method": None} if found else {}
