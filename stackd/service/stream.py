"""Streams a line of JSON for each event. A reader that falls behind is disconnected."""

import asyncio
from contextlib import suppress

from aiohttp import web
from pydantic_core import to_json

from stackd.service.supervisor import Handled

_BACKLOG = 1000


class Streams:
    def __init__(self) -> None:
        self._readers: dict[asyncio.Queue[bytes], asyncio.Transport] = {}

    def publish(self, handled: Handled) -> None:
        if not self._readers:
            return
        event, decisions = handled.event, handled.reply.decisions
        line = to_json({"project": event.project, "session": event.session, "decisions": decisions})
        for queue, transport in self._readers.items():
            if queue.qsize() < _BACKLOG:
                queue.put_nowait(line + b"\n")
            else:
                transport.abort()

    def close(self) -> None:
        for queue in self._readers:
            queue.put_nowait(b"")

    async def serve(self, request: web.BaseRequest) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
        queue: asyncio.Queue[bytes] = asyncio.Queue()
        if request.transport:
            self._readers[queue] = request.transport
            try:
                with suppress(ConnectionError):
                    await response.prepare(request)
                    while line := await queue.get():
                        await response.write(line)
            finally:
                del self._readers[queue]
        return response
