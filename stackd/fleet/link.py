"""A daemon's connection to the broker, kept up for as long as it runs."""

import asyncio
import logging
import random
import re
import sqlite3
from contextlib import suppress
from typing import Protocol

import aiomqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from stackd.errors import UserError
from stackd.fleet import connection, outbox
from stackd.fleet.client import Client
from stackd.fleet.messages import LEAVES, Status, topic
from stackd.fleet.outbox import Outbox
from stackd.policy.fleet import Fleet

log = logging.getLogger(__name__)

_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 30
_STATUS_EVERY_S = 0.5
_SHUTDOWN_S = 2
_AFTER_REFUSAL_S = 5
# The sender chooses the response topic, and must not make us publish as a daemon or to one.
_NO_REPLY_TO = re.compile(rf"^\$|[#+\x00]|^stackd/[^/]*/(?:{'|'.join(LEAVES)})$")


class Daemon(Protocol):
    outbox_filled: asyncio.Event
    status_changed: asyncio.Event
    trouble: str
    refused: dict[str, str]
    """The topics that the broker refuses on this connection, each with its reason."""

    @property
    def outbox(self) -> Outbox: ...
    def status(self, name: str, online: bool) -> Status: ...
    def answer(self, leaf: str, payload: bytes) -> bytes: ...


async def keep_up(daemon: Daemon, fleet: Fleet, name: str) -> None:
    """Connect, and reconnect with backoff whenever that fails. aiomqtt does not do so itself."""
    delay = _FIRST_RETRY_S
    loop = asyncio.get_running_loop()
    while True:
        began, before = loop.time(), daemon.trouble
        try:
            await _connected(daemon, fleet, name)
        except* (aiomqtt.MqttError, UserError, sqlite3.Error, UnicodeError) as errors:
            daemon.trouble = str(errors.exceptions[0]) or "the connection was lost"
        if daemon.trouble != before:
            log.warning("No connection to %s: %s", fleet.broker, daemon.trouble)
        if loop.time() - began > _LONGEST_RETRY_S:
            delay = _FIRST_RETRY_S
        # Spread out, so that a whole fleet does not come back in one instant.
        await asyncio.sleep(delay * random.uniform(0.5, 1))
        delay = min(2 * delay, _LONGEST_RETRY_S)


async def _connected(daemon: Daemon, fleet: Fleet, name: str) -> None:
    gone = Status(id=name, online=False).model_dump_json()
    will = aiomqtt.Will(topic(name, "status"), gone, qos=1, retain=True)
    cleanly = False
    async with connection.client(fleet, f"stackd-{name}", will) as client:
        try:
            for leaf in ("control", "events"):
                why = await client.listen(topic(name, leaf), mark_retained=True)
                _note(daemon, topic(name, leaf), why if getattr(fleet, f"allow_{leaf}") else "")
            daemon.trouble = ""
            log.info("Connected to %s as %s", fleet.broker, name)
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(_send_outbox(client, daemon, name))
                tasks.create_task(_send_status(client, daemon, name))
                tasks.create_task(_answer(client, daemon, name))
        except asyncio.CancelledError:
            # A broker sends no last will after a clean goodbye.
            with suppress(aiomqtt.MqttError, TimeoutError, sqlite3.Error):
                async with asyncio.timeout(_SHUTDOWN_S):
                    await _publish_status(client, daemon, name, online=False)
                    for leaf in outbox.LEAVES:
                        await _empty_outbox(client, daemon, name, leaf)
                    cleanly = True
            raise
        finally:
            daemon.refused.clear()
            with suppress(sqlite3.Error):
                daemon.outbox.connection_ended(cleanly)


async def _send_outbox(client: Client, daemon: Daemon, name: str) -> None:
    loop, not_before = asyncio.get_running_loop(), dict.fromkeys(outbox.LEAVES, 0.0)
    while True:
        daemon.outbox_filled.clear()
        for leaf in outbox.LEAVES:
            if loop.time() >= not_before[leaf]:
                emptied = await _empty_outbox(client, daemon, name, leaf)
                not_before[leaf] = 0 if emptied else loop.time() + _AFTER_REFUSAL_S
        with suppress(TimeoutError):
            async with asyncio.timeout_at(min(filter(None, not_before.values()), default=None)):
                await daemon.outbox_filled.wait()


async def _empty_outbox(client: Client, daemon: Daemon, name: str, leaf: str) -> bool:
    """False if the broker refuses a message. That one and those after it stay in the outbox."""
    box, where = daemon.outbox, topic(name, leaf)
    while rows := box.waiting(leaf):
        rows = rows[:1] if where in daemon.refused else rows
        sending = [client.deliver(where, text) for _, text in rows]
        answers = await asyncio.gather(*sending, return_exceptions=True)
        taken = next((place for place, answer in enumerate(answers) if answer), len(rows))
        if taken:
            box.sent(leaf, rows[taken - 1][0])
        why = answers[taken] if taken < len(rows) else ""
        if isinstance(why, BaseException):
            raise why
        _note(daemon, where, why)
        if why:
            return False
    return True


async def _send_status(client: Client, daemon: Daemon, name: str) -> None:
    while True:
        daemon.status_changed.clear()
        if await _publish_status(client, daemon, name, online=True):
            await asyncio.sleep(_STATUS_EVERY_S)
            await daemon.status_changed.wait()
        else:
            await asyncio.sleep(_AFTER_REFUSAL_S)


async def _publish_status(client: Client, daemon: Daemon, name: str, online: bool) -> bool:
    where = topic(name, "status")
    why = await client.deliver(where, daemon.status(name, online).model_dump_json(), retain=True)
    _note(daemon, where, why)
    return not why


def _note(daemon: Daemon, where: str, refusal: str) -> None:
    if not refusal:
        daemon.refused.pop(where, None)
    elif where not in daemon.refused:
        daemon.refused[where] = refusal
        log.warning("The broker refuses %s: %s", where, refusal)


async def _answer(client: Client, daemon: Daemon, name: str) -> None:
    async for message in client.messages:
        reply_to = getattr(message.properties, "ResponseTopic", "") or topic(name, "replies")
        # A retained command would act again at every reconnection, so it never acts.
        if message.retain or _NO_REPLY_TO.search(reply_to):
            continue
        answer = daemon.answer(message.topic.value.rpartition("/")[2], message.payload)
        properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        if correlation := getattr(message.properties, "CorrelationData", None):
            properties.CorrelationData = correlation
        await client.publish(reply_to, answer, qos=min(message.qos, 1), properties=properties)
