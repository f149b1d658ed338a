"""Twenty daemons and a thousand sessions, with the broker killed in the middle."""

import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.support.broker import Broker, Listener
from tests.support.daemon import Daemon, wait_for

DAEMONS, SESSIONS = 20, 1000


def measure() -> list[dict[str, object]]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = stack.enter_context(Broker(folder))
        listener = stack.enter_context(Listener(broker))
        # A clean restart first, so that the broker has the subscription on disk.
        broker.stop()
        broker.start()
        policy = f'[fleet]\nbroker = "{broker.url}"\n'
        daemons = [
            stack.enter_context(Daemon(folder / str(n), policy=policy)) for n in range(DAEMONS)
        ]
        for n in range(SESSIONS):
            if n == SESSIONS * 4 // 10:
                broker.stop(crash=True)
            if n == SESSIONS * 6 // 10:
                broker.start()
            daemons[n % DAEMONS].send("user.message", f"s{n}", text="Say hello")
            daemons[n % DAEMONS].send("turn.ended", f"s{n}", turn="t1", text="Hello.")

        def lost() -> int:
            return SESSIONS - len({message["session"] for message in listener.on("outcomes")})

        with suppress(AssertionError):
            wait_for(lambda: lost() == 0, seconds=60)
        name = "Outcomes lost of 1,000, with 20 daemons and the broker killed"
        return [{"name": name, "baseline": None, "stackd": lost(), "unit": "", "target": "0"}]
