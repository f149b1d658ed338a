"""`stackd serve`. The lock is taken before the heavy imports, so a loser leaves at once."""

import gc
import os
import signal
import sys
from importlib import import_module

from stackd.service import endpoint


def serve() -> None:
    os.umask(0o077)
    # Until the loop handles it, a reload must not kill the daemon.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # Importing makes little garbage, and a tenth of its time would go on looking for it.
    gc.disable()
    with endpoint.claim() as listener:
        _import_without_ssl("asyncio", "aiohttp.web")
        import asyncio

        from stackd.service import daemon, logs

        logs.set_up()
        asyncio.run(daemon.run(listener))


def _import_without_ssl(*names: str) -> None:
    """The socket has no TLS, and OpenSSL with the system's certificates would take 5 MB.

    Both libraries work where Python has no `ssl`. The fleet's client imports it for itself.
    """
    sys.modules["ssl"] = None  # type: ignore[assignment]
    for name in names:
        import_module(name)
    del sys.modules["ssl"]
