"""Talking to the daemon. Only the standard library is used, so that commands start quickly."""

from stackd.client.launch import ensure, stop
from stackd.client.locks import running
from stackd.client.wire import Down, request, send, stream

__all__ = ["Down", "ensure", "request", "running", "send", "stop", "stream"]
