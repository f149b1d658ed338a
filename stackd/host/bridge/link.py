"""Delivers events to the daemon in order, and lets the host go on when it cannot."""

import fcntl
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from stackd import client, paths
from stackd.client.wire import Busy, Silent
from stackd.clock import now_ms
from stackd.errors import UserError
from stackd.host.bridge.mcp import Json, encode

PATIENCE_S = 5
"""How long the host is kept waiting for the daemon, once in each outage."""
_FIRST_START_S = 15
_LONGEST_RETRY_S = 30
_QUEUE_LIMIT = 1000
_BODY_LIMIT = 8 * 1024 * 1024
_log = logging.getLogger(__name__)

Receive = Callable[[Json], None]


class _Queued:
    def __init__(self, event: Json, receive: Receive) -> None:
        self.event = {"id": os.urandom(12).hex(), "at": now_ms(), **event}
        self.receive = receive
        self.reply: Json | None = None


def outage_marker() -> Path:
    """A file that exists while the daemon is down, so that one-off hooks do not wait for it."""
    return paths.state_dir() / "silent"


def take_lease() -> str:
    """Lock a new file until this process ends, and give its name; or "" if that cannot be done."""
    name = os.urandom(8).hex()
    try:
        paths.private_dir(paths.state_dir())
        file = paths.private_dir(paths.leases_dir()) / name
        fcntl.flock(os.open(file, os.O_RDWR | os.O_CREAT, 0o600), fcntl.LOCK_EX)
    except OSError:
        return ""
    return name


class Link:
    def __init__(self, on_outage: Callable[[], None], lease: str = "") -> None:
        self.down = False
        """While the daemon is down nobody waits for it, and events queue until it is back."""
        self._on_outage, self._lease = on_outage, lease
        self._queue: deque[_Queued] = deque()
        self._changed = threading.Condition()
        self._known: set[tuple[str, str]] = set()
        self._trouble = ""
        threading.Thread(target=self._pump, daemon=True).start()

    def connect(self, project: Path) -> str:
        """Make sure of a daemon that is new enough. Gives the profile of tools to offer."""
        profile: list[str] = []

        def ask() -> None:
            try:
                path = f"/v1/tools?project={quote(bytes(project))}"
                _probe()
                client.ensure()
                profile.append(client.request("GET", path, timeout=PATIENCE_S)["profile"])
                outage_marker().unlink(missing_ok=True)
            except (UserError, OSError) as error:
                self._trouble = str(error)

        asking = threading.Thread(target=ask, daemon=True)
        asking.start()
        asking.join(_FIRST_START_S)
        if not profile:
            self._give_up()
        return profile[0] if profile else "full"

    def tell(self, event: Json, receive: Receive) -> None:
        """Queue the event. `receive` gets its reply whenever that comes, in another thread."""
        self._post(_Queued(event, receive))

    def tell_first(self, event: Json, receive: Receive) -> None:
        """Call from a `receive`. The event goes next."""
        with self._changed:
            self._queue.insert(1, _Queued(event, receive))

    def ask(self, event: Json, receive: Receive) -> Json | None:
        """Send the event and wait for its reply. None when none came in time."""
        expires = now_ms() + PATIENCE_S * 1000
        queued = _Queued({**event, "expires": expires, "late": self.down}, receive)
        self._post(queued)
        self.flush()
        with self._changed:
            if queued.reply is None or queued.event["late"]:
                queued.event["late"] = True
                return None
            return queued.reply

    def flush(self) -> None:
        """Wait until all that is queued has been answered, unless the daemon is down."""
        with self._changed:
            if not self._changed.wait_for(lambda: self.down or not self._queue, PATIENCE_S):
                self._give_up()

    def _post(self, queued: _Queued) -> None:
        with self._changed:
            if len(self._queue) >= _QUEUE_LIMIT:
                # The first may be in flight, and a session's opening carries its environment.
                waiting = list(self._queue)[1:]
                spare = (p for p in waiting if p.event["type"] != "session.opened")
                self._queue.remove(next(spare, waiting[0]))
            self._queue.append(queued)
            self._changed.notify_all()

    def _give_up(self) -> None:
        with self._changed:
            if self.down:
                return
            self.down = True
            self._changed.notify_all()
        _log.warning("The daemon does not answer. %s", self._trouble)
        with suppress(OSError):
            outage_marker().touch()
        self._on_outage()

    def _pump(self) -> None:
        failures = 0
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue)
                queued = self._queue[0]
            try:
                self._deliver(queued)
            except (client.Down, Busy) as error:
                self._retry_later(error, failures)
                failures += 1
                continue
            except Exception:
                _log.exception("%s was refused, or its reply was of no use", queued.event["type"])
            failures = 0
            with self._changed:
                self._queue.popleft()
                # Only once it has caught up, or a slow daemon would hold the host again and again.
                if not self._queue:
                    self.down, self._trouble = False, ""
                    with suppress(OSError):
                        outage_marker().unlink()
                self._changed.notify_all()

    def _deliver(self, queued: _Queued) -> None:
        session = queued.event["project"], queued.event["session"]
        body = encode(
            {**queued.event, "follows": session in self._known, "lease": self._lease}
        ).encode()
        if len(body) > _BODY_LIMIT:
            # The daemon would hang up on it, which looks like an outage.
            raise UserError("The event is too large.")
        reply = client.request("POST", "/v1/events", body, timeout=2 * PATIENCE_S)
        self._known.add(session)
        queued.receive(reply)
        queued.reply = reply

    def _retry_later(self, error: UserError, failures: int) -> None:
        self._trouble = str(error)
        if failures > 1:
            self._give_up()
        if failures:
            time.sleep(min(0.1 * 3 ** min(failures, 6), _LONGEST_RETRY_S))
        if isinstance(error, Silent | Busy):
            return
        try:
            client.ensure()
        except (UserError, OSError) as cause:
            self._trouble = str(cause)
            self._give_up()


def _probe() -> None:
    """Raises if the daemon is frozen, sooner than `ensure` would."""
    try:
        client.request("GET", "/v1/status", timeout=PATIENCE_S)
    except Silent:
        raise
    except client.Down:
        pass
