"""`stackd serve`. The lock is taken before the heavy imports, so a second one exits at once."""

import os
import signal
import sys
from importlib import import_module
from importlib.util import find_spec

from stackd.service import endpoint


def serve() -> None:
    os.umask(0o077)
    # Until the loop handles it, a reload must not kill the daemon.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with endpoint.claim() as listener:
        _import_without_openssl("hashlib", "hmac", "asyncio", "aiohttp.web")
        import asyncio

        from stackd.service import daemon, logs

        logs.set_up()
        asyncio.run(daemon.run(listener))


def _import_without_openssl(*names: str) -> None:
    """The socket has no TLS, and OpenSSL with the system's certificates would take 9 MB.

    These modules all work without it. The fleet's client imports `ssl` for itself.
    """
    # Some builds of Python leave SHA-256 to OpenSSL.
    own_hashes = find_spec("_sha2") or find_spec("_sha256")
    hidden = {"ssl", *(["_hashlib"] if own_hashes else [])} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    for name in names:
        import_module(name)
    for name in hidden:
        del sys.modules[name]
