"""A client for the policy's broker, with its credentials and TLS."""

import logging
import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import aiomqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from stackd import paths
from stackd.errors import UserError
from stackd.fleet.client import Client
from stackd.fleet.messages import MAX_BYTES
from stackd.policy.fleet import Fleet
from stackd.text import one_line

_QUEUED = 1000
# paho logs each packet and aiomqtt each burst. What matters arrives as an exception.
_QUIET = logging.Logger("mqtt", logging.CRITICAL)


def client(fleet: Fleet, identifier: str | None = None, will: aiomqtt.Will | None = None) -> Client:
    url = urlsplit(fleet.broker)
    secure = url.scheme == "mqtts"
    # The broker itself then drops a larger message.
    limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
    limits.MaximumPacketSize = MAX_BYTES
    return Client(
        url.hostname or "",
        url.port or (8883 if secure else 1883),
        username=os.environ.get("STACKD_MQTT_USERNAME") or fleet.username or None,
        password=os.environ.get("STACKD_MQTT_PASSWORD") or _password(fleet),
        identifier=identifier,
        will=will,
        protocol=aiomqtt.ProtocolVersion.V5,
        properties=limits,
        tls_context=_tls(fleet) if secure else None,
        timeout=5,
        keepalive=20,
        logger=_QUIET,
        max_queued_incoming_messages=_QUEUED,
        # Without this, a QoS 1 round trip waits some 40 ms each way for a delayed ACK.
        socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
    )


@contextmanager
def _file(key: str, name: str) -> Iterator[Path]:
    try:
        yield paths.user_policy().parent / Path(name).expanduser()
    except (OSError, ValueError, RuntimeError) as error:
        raise UserError(f"Cannot read fleet.{key}, {one_line(name)}: {error}") from error


def _password(fleet: Fleet) -> str | None:
    if not fleet.password_file:
        return None
    with _file("password_file", fleet.password_file) as file:
        return file.read_text(encoding="utf-8-sig").strip("\n")


def _tls(fleet: Fleet) -> ssl.SSLContext:
    with _file("ca_file", fleet.ca_file) as file:
        context = ssl.create_default_context(cafile=file if fleet.ca_file else None)
    if fleet.ca_file:
        # From 3.13, Python refuses an authority without the extension keyUsage, such as one made
        # by Mosquitto's manual. The chain and the host's name are still verified.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if fleet.certificate_file:
        with _file("certificate_file", fleet.certificate_file) as file:
            # With no password given, OpenSSL would ask the terminal for an encrypted key's.
            context.load_cert_chain(file, password="")
    return context
