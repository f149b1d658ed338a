"""The load that the daemon's benchmarks put on it, and the bare server that it is set beside.

Run as a module, this is that server: aiohttp, one validated body and one WAL commit a request.
"""

import itertools
import json
import socket
import sqlite3
import sys
import time
from collections.abc import Iterator
from pathlib import Path

OUTPUT = "".join(f"src/module_{n}.py:{n}: def handler_{n}(request, *args):\n" for n in range(36))


def conversation(project: str, session: str) -> Iterator[bytes]:
    """One session in `auto`, without end: turns of eight steps, each with 2 KB of output."""
    numbers = itertools.count()

    def event(kind: str, **fields: object) -> bytes:
        name = f"{next(numbers) * 2654435761 % 2**32:08x}-{session}"
        head = {"type": kind, "id": name, "project": project, "session": session}
        return json.dumps(head | fields).encode()

    yield event("session.opened", env={"STACK_AUTONOMY_LEVEL": "auto"})
    for turn in itertools.count():
        if turn % 10 == 0:
            yield event("user.message", text="Port the request handlers to the new router.")
            yield event("todos.updated", todos=[{"text": "Port them", "status": "pending"}])
        for step in range(turn * 8, turn * 8 + 8):
            yield event("model.finished", tokens=900, context=20_000, window=200_000)
            kinds = [
                {"tool": "read", "input": f"src/module_{step}.py"},
                {"tool": "bash", "input": f"pytest -q -k case_{step}", "exit": 0},
                {"tool": "edit", "paths": [f"src/module_{step}.py"], "files": f"state-{step}"},
            ]
            yield event("step.finished", output=f"{step}\n{OUTPUT}", **kinds[step % 3])
        yield event("turn.ended", turn=f"t{turn}", text="That handler is ported.", files=f"t{turn}")


def sessions(project: Path, count: int) -> Iterator[bytes]:
    """Sessions that take turns, each one event further into its conversation than the last."""
    live = [conversation(str(project), f"s{number}") for number in range(count)]
    for number, session in enumerate(live):
        yield from itertools.islice(session, number % 17)
    for session in itertools.cycle(live):
        yield next(session)


def large_projects(root: Path, count: int, frames: int) -> tuple[list[bytes], Iterator[bytes]]:
    """The events that plan so many open frames in each project, and then the projects in turn.

    The frames all belong to the session at work, and it plans one more in every fourth turn.
    """
    setup, live = [], []
    for number in range(count):
        project = root / str(number)
        project.mkdir()
        events = conversation(str(project), "s")
        setup += itertools.islice(events, 3)
        setup += [_planning(project, first, 50) for first in range(0, frames, 50)]
        live.append(_with_planning(events, project, frames))
    return setup, (next(events) for events in itertools.cycle(live))


def _planning(project: Path, first: int, count: int) -> bytes:
    children = [
        {"title": f"Port handler {n}", "successCriteria": f"Handler {n} answers on the new router"}
        for n in range(first, first + count)
    ]
    head = {"type": "tool.called", "id": f"plan-{first}", "project": str(project), "session": "s"}
    call = {"name": "stack_frame_plan_children", "args": {"children": children}}
    return json.dumps(head | call).encode()


def _with_planning(events: Iterator[bytes], project: Path, made: int) -> Iterator[bytes]:
    for number in itertools.count(made):
        yield from itertools.islice(events, 68)
        yield _planning(project, number, 1)


class Line:
    """One kept-alive connection, with as little client as possible in the measurement."""

    def __init__(self, path: Path) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(str(path))
        self._answers = self._socket.makefile("rb")

    def post(self, body: bytes) -> float:
        """The round trip, in milliseconds."""
        head = b"POST /v1/events HTTP/1.1\r\nHost: s\r\nContent-Length: %d\r\n\r\n" % len(body)
        began = time.perf_counter()
        self._socket.sendall(head + body)
        status, length = self._answers.readline(), 0
        while header := self._answers.readline().strip():
            if header.startswith(b"Content-Length"):
                length = int(header.split()[1])
        answer = self._answers.read(length)
        took = time.perf_counter() - began
        if b" 200 " not in status or b"stackd failed" in answer:
            raise RuntimeError(f"{status!r} {answer!r}")
        return took * 1000


def serve_bare(folder: Path) -> None:
    from aiohttp import web
    from pydantic import BaseModel

    class Event(BaseModel):
        id: str
        session: str
        output: str = ""

    sql = sqlite3.connect(folder / "bare.db", isolation_level=None)
    sql.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE events (id, body)"
    )

    async def take(request: web.Request) -> web.Response:
        body = await request.read()
        sql.execute("INSERT INTO events VALUES (?, ?)", (Event.model_validate_json(body).id, body))
        return web.json_response({})

    app = web.Application()
    app.router.add_post("/v1/events", take)
    path = str(folder / "bare.sock")
    web.run_app(app, path=path, access_log=None, print=None, keepalive_timeout=3600)


if __name__ == "__main__":
    serve_bare(Path(sys.argv[1]))
