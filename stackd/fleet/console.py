"""Looking at a fleet and steering it, as one more client of the broker."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import aiomqtt
from pydantic import ValidationError

from stackd.errors import UserError
from stackd.fleet import connection
from stackd.fleet.client import Client
from stackd.fleet.messages import Status, topic
from stackd.policy.fleet import Fleet

# MQTT does not say when all retained messages have come, so this much silence ends the wait.
_SILENCE_S = 0.7
_DEADLINE_S = 5


async def probe(fleet: Fleet) -> None:
    async with _connect(fleet):
        pass


async def survey(fleet: Fleet) -> list[Status]:
    async with _connect(fleet) as client:
        return sorted((await _retained(client)).values(), key=lambda status: status.id)


async def steer(fleet: Fleet, action: str, name: str | None) -> dict[str, str | None]:
    """Pause or resume one daemon or all. For each, why it did not take effect, or None."""
    async with _connect(fleet) as client:
        known = await _retained(client)
        if name and name not in known:
            raise UserError(f"The broker knows no daemon {name}. `stackd fleet` lists them.")
        results = {key: _obstacle(known[key]) for key in ([name] if name else sorted(known))}
        asked = [key for key, obstacle in results.items() if obstacle is None]
        for key in list(asked):
            del known[key]
            if why := await client.deliver(topic(key, "control"), json.dumps({"action": action})):
                results[key] = f"the broker refuses the command ({why}); check its ACL"
                asked.remove(key)

        def unconfirmed() -> list[str]:
            wanted = action == "pause"
            return [key for key in asked if key not in known or known[key].paused != wanted]

        await _listen(client, known, _DEADLINE_S, lambda: not unconfirmed())
        return results | dict.fromkeys(unconfirmed(), "it did not answer; check the broker's ACL")


def _obstacle(status: Status) -> str | None:
    if not status.online:
        return "it is offline"
    return None if status.allow_control else "its policy does not set fleet.allow_control"


@asynccontextmanager
async def _connect(fleet: Fleet) -> AsyncIterator[Client]:
    try:
        async with connection.client(fleet) as client:
            yield client
    except (aiomqtt.MqttError, UnicodeError) as error:
        raise UserError(f"{fleet.broker} cannot be reached ({error}).") from error


async def _retained(client: Client) -> dict[str, Status]:
    known: dict[str, Status] = {}
    if why := await client.listen(topic("+", "status")):
        raise UserError(f"The broker refuses to show {topic('+', 'status')} ({why}).")
    await _listen(client, known, _SILENCE_S, lambda: False)
    return known


async def _listen(
    client: Client, known: dict[str, Status], seconds: float, enough: Callable[[], bool]
) -> None:
    """Take in statuses for `seconds`, and for longer while retained ones keep coming."""
    messages, loop = aiter(client.messages), asyncio.get_running_loop()
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds) as deadline:
            while not enough():
                message = await anext(messages)
                if message.retain:
                    deadline.reschedule(loop.time() + seconds)
                with suppress(ValidationError):
                    status = Status.model_validate_json(message.payload)
                    # The broker's ACL checks who writes a topic, but not the id in the payload.
                    if message.topic.value == topic(status.id, "status"):
                        known[status.id] = status
