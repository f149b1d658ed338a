"""HTTP on the daemon's socket. Version 1.0, in which a body simply ends with the connection."""

import json
import os
import socket
from collections.abc import Iterator
from typing import Any

from stackd import paths
from stackd.errors import UserError

_SECONDS = 30


class Down(UserError):
    """No daemon answered."""


class Silent(Down):
    """Something listens on the socket, and did not answer in time."""


class Busy(UserError):
    """The daemon cannot write. The same event may be sent again later."""


def request(method: str, path: str, body: object = None, timeout: float = _SECONDS) -> Any:
    """The daemon's answer. A refusal is a UserError with the daemon's words. Starts nothing."""
    return json.loads(b"".join(_exchange(method, path, body, timeout)))


def send(type: str, project: object, session: str, **fields: Any) -> dict[str, Any]:
    """Deliver one event, and return the reply."""
    event = {"type": type, "id": os.urandom(12).hex(), "project": str(project), "session": session}
    reply: dict[str, Any] = request("POST", "/v1/events", event | fields)
    return reply


def stream() -> Iterator[dict[str, Any]]:
    """A line for each event from the moment that this returns, until the daemon stops."""
    lines = _exchange("GET", "/v1/stream", None, _SECONDS, endless=True)
    next(lines)
    return (json.loads(line) for line in lines if line.endswith(b"\n"))


def _exchange(
    method: str, path: str, body: object, timeout: float, endless: bool = False
) -> Iterator[bytes]:
    """Yields b"" once the request is accepted, and then the answer's lines."""
    data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
    head = f"{method} {path} HTTP/1.0\r\nContent-Type: application/json\r\n"
    try:
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as answer:
            connection.settimeout(timeout)
            connection.connect(paths.socket_pointer().read_bytes().strip())
            connection.sendall(f"{head}Content-Length: {len(data)}\r\n\r\n".encode() + data)
            status = answer.readline().split()
            if len(status) < 2:
                raise Down("The daemon stopped before it answered.")
            while answer.readline().strip():
                pass
            if status[1] != b"200":
                raise (Busy if status[1] == b"503" else UserError)(_complaint(answer.read()))
            if endless:
                connection.settimeout(None)
            yield b""
            yield from answer
    except (TimeoutError, BlockingIOError) as error:
        raise Silent("The daemon does not answer. `stackd stop` ends it.") from error
    except OSError as error:
        raise Down("The daemon is not running. `stackd start` starts it.") from error


def _complaint(body: bytes) -> str:
    try:
        return str(json.loads(body)["error"])
    except ValueError:
        return body.decode(errors="replace")
