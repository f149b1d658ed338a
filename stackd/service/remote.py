"""What the daemon takes from the broker: pause, resume and hook events, each only if allowed."""

import time
from typing import Literal

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from stackd.events.inbound import FramesArchived, FramesImported
from stackd.events.outbound import Reply
from stackd.fleet.messages import MAX_BYTES
from stackd.policy.fleet import Fleet
from stackd.service import intake
from stackd.service.intake import Refused
from stackd.service.supervisor import StoreError, Supervisor

_MESSAGES_A_SECOND = 200


class _Control(BaseModel):
    action: Literal["pause", "resume"]


class _RateLimit:
    """Local sessions share the daemon's one thread, so a flood is turned away."""

    def __init__(self) -> None:
        self._second = self._messages = self._bytes = 0

    def spend(self, payload: bytes) -> None:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._messages, self._bytes = second, 0, 0
        if self._messages >= _MESSAGES_A_SECOND or self._bytes + len(payload) > MAX_BYTES:
            raise Refused(f"The limit is {_MESSAGES_A_SECOND} messages and 1 MiB a second.")
        self._messages += 1
        self._bytes += len(payload)


class Remote:
    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        # One each, so that a flood of events cannot keep a pause out.
        self._limits = {"control": _RateLimit(), "events": _RateLimit()}

    def answer(self, fleet: Fleet, leaf: str, payload: bytes) -> bytes:
        key = f"allow_{leaf}"
        try:
            if not getattr(fleet, key, False):
                raise Refused(f"This daemon's policy does not set fleet.{key}.")
            self._limits[leaf].spend(payload)
            answer = self._control(payload) if leaf == "control" else self._event(payload)
        except (Refused, StoreError) as error:
            return to_json({"error": str(error)})
        return to_json(answer, exclude_none=True)

    def _control(self, payload: bytes) -> dict[str, bool]:
        try:
            self._supervisor.steer_all(_Control.model_validate_json(payload).action)
        except ValidationError:
            raise Refused('Send {"action": "pause"} or {"action": "resume"}.') from None
        return {"paused": self._supervisor.paused}

    def _event(self, payload: bytes) -> Reply:
        event = intake.parse(payload)
        if isinstance(event, FramesImported | FramesArchived):
            raise Refused(f"{event.type} is not taken from the broker.")
        # A name that is no path has no files, and shares no session with a local project.
        event.project = f"mqtt:{event.project}"[:4096]
        reply = self._supervisor.handle(event)
        # Notices name this machine's files and the user's own command.
        reply.notices = []
        return reply
