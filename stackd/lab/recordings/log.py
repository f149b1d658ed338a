"""stackd's own event log: an event on each line, and a policy wherever another came into force."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import ValidationError

from stackd.errors import UserError
from stackd.events.inbound import EVENT, Event
from stackd.lab.recordings.recording import mistake
from stackd.policy.model import Policy
from stackd.store.history import Recorded

_TRANSCRIPT_KEYS = {"sessionId", "leafUuid", "messageId", "payload"}


def entry(row: dict[str, Any], where: str) -> Event | Policy:
    if "type" not in row:
        raise UserError(
            f'{where}: neither an event (it has no "type"), a run (no "steps") '
            "nor an OpenCode export"
        )
    if row.keys() & _TRANSCRIPT_KEYS:
        raise UserError(
            f"{where}: this looks like a transcript of Claude Code or Codex, which replay cannot "
            "read. Use `stackd export` for a session that stackd supervised."
        )
    try:
        if row["type"] == "policy":
            return Policy.model_validate_json(json.dumps(row.get("policy")))
        # As JSON, so that a line is refused exactly when the daemon would refuse it.
        return EVENT.validate_json(json.dumps(row))
    except ValidationError as error:
        raise mistake(where, error) from None


def line(item: Event | Policy) -> str:
    # A policy is written whole, so that other defaults in a later version change nothing.
    if isinstance(item, Policy):
        return json.dumps({"type": "policy", "policy": item.model_dump(mode="json")})
    fields = item.model_dump(mode="json", exclude_defaults=True)
    return json.dumps({"v": item.v, "type": item.type, **fields})


def stored(records: Iterable[Recorded]) -> Iterator[Event | Policy]:
    in_force = None
    for event, policy in records:
        if policy is not in_force:
            yield (in_force := policy)
        yield event
