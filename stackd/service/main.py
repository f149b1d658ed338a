"""`stackd serve`. The lock is taken before the heavy imports, so a loser leaves at once."""

import gc
import os
import signal

from stackd.service import endpoint


def serve() -> None:
    os.umask(0o077)
    # Until the loop handles it, a reload must not kill the daemon.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # Importing makes no garbage, and a tenth of its time would go on looking for some.
    gc.disable()
    with endpoint.claim() as listener:
        import asyncio

        from stackd.service import daemon, logs

        logs.set_up()
        asyncio.run(daemon.run(listener))
