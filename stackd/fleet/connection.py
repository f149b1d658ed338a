"""A client for the policy's broker, with its credentials and TLS."""

import logging
import os
import socket
import ssl
from pathlib import Path
from urllib.parse import urlsplit

import aiomqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from stackd import paths
from stackd.errors import UserError
from stackd.fleet.messages import MAX_BYTES
from stackd.policy.fleet import Fleet

_QUEUED = 1000
# paho logs each packet and aiomqtt each burst. What matters arrives as an exception.
_QUIET = logging.Logger("mqtt", logging.CRITICAL)


def client(
    fleet: Fleet, identifier: str | None = None, will: aiomqtt.Will | None = None
) -> aiomqtt.Client:
    url = urlsplit(fleet.broker)
    secure = url.scheme == "mqtts"
    try:
        password = os.environ.get("STACKD_MQTT_PASSWORD") or _password(fleet)
        tls = _tls(fleet) if secure else None
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read a file that [fleet] names: {error}") from error
    # The broker itself then drops a larger message.
    limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
    limits.MaximumPacketSize = MAX_BYTES
    return aiomqtt.Client(
        url.hostname or "",
        url.port or (8883 if secure else 1883),
        username=os.environ.get("STACKD_MQTT_USERNAME") or fleet.username or None,
        password=password,
        identifier=identifier,
        will=will,
        protocol=aiomqtt.ProtocolVersion.V5,
        properties=limits,
        tls_context=tls,
        timeout=5,
        keepalive=20,
        logger=_QUIET,
        max_queued_incoming_messages=_QUEUED,
        # Without this, a QoS 1 round trip waits some 40 ms each way for a delayed ACK.
        socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
    )


def _file(name: str) -> Path:
    return paths.user_policy().parent / Path(name).expanduser()


def _password(fleet: Fleet) -> str | None:
    if not fleet.password_file:
        return None
    return _file(fleet.password_file).read_text(encoding="utf-8-sig").strip("\n")


def _tls(fleet: Fleet) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=_file(fleet.ca_file) if fleet.ca_file else None)
    if fleet.certificate_file:
        # With no password given, OpenSSL would ask the terminal for an encrypted key's.
        context.load_cert_chain(_file(fleet.certificate_file), password="")
    return context
