"""The two programs that a host starts. Each takes the host's name as its argument."""

import json
import logging
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

from stackd import startup
from stackd.host.bridge import environment
from stackd.host.bridge.adapter import Adapter
from stackd.host.bridge.cancel import Cancel
from stackd.host.bridge.link import outage_marker
from stackd.host.bridge.mcp import Server, encode


def serve() -> None:
    """The MCP server, until the host closes its input or ends it."""
    # No child may read the host's requests, or write among the answers.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # Ctrl-C in the host's terminal is the host's to judge. Children would inherit SIG_IGN.
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, lambda *_: None)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    # If the host left this ignored, every check would seem to have exited with 0.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)

    startup.collect_less()
    adapter = _kind()()
    if adapter.filters_environment and not environment.adopt():
        adapter.show(
            "", f"{adapter.title}'s variables cannot be read, so checks lack most of them."
        )
    with suppress(KeyboardInterrupt):
        Server(adapter, answers).serve(requests)
    try:
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: None)
        adapter.close()
    finally:
        os._exit(0)


def hook() -> None:
    """One hook: its JSON comes on stdin, and the answer goes to stdout."""
    try:
        fields = json.loads(sys.stdin.buffer.read())
        if isinstance(fields, dict) and not outage_marker().exists():
            adapter = _kind()(serving=False)
            if answer := adapter.hook(fields, Cancel()):
                os.write(1, encode(answer).encode())
            adapter.link.flush()
    except Exception as error:
        logging.getLogger(__name__).warning("stackd's hook failed: %s", error)
    os._exit(0)


def _kind() -> type[Adapter]:
    kind: type[Adapter] = import_module(f"stackd.host.{sys.argv[1]}.adapter").Adapter
    return kind
