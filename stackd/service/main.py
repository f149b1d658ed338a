"""`stackd serve`. The lock is taken before the heavy imports, so a loser leaves at once."""

import gc
import os
import signal
from importlib import import_module

from stackd.service import endpoint


def serve() -> None:
    os.umask(0o077)
    # Until the loop handles it, a reload must not kill the daemon.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # Importing makes little garbage, and a tenth of its time would go on looking for it.
    gc.disable()
    with endpoint.claim() as listener:
        import asyncio

        _import_aiohttp()
        from stackd.service import daemon, logs

        logs.set_up()
        asyncio.run(daemon.run(listener))


def _import_aiohttp() -> None:
    """Its client is never used, and would spend time and memory on the system's certificates."""
    named = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    import_module("aiohttp.web")
    del os.environ["SSL_CERT_FILE"]
    if named is not None:
        os.environ["SSL_CERT_FILE"] = named
