"""The `[fleet]` keys."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, model_validator

from stackd.policy.values import Positive, Section


def broker_url(value: str) -> str:
    url = urlsplit(value)
    if value and (url.scheme not in ("mqtt", "mqtts") or not url.hostname or url.port == 0):
        raise ValueError("write it as mqtt://HOST:PORT or mqtts://HOST:PORT")
    if url.username or url.password:
        raise ValueError("keep credentials out of the address")
    if url.path.strip("/") or url.query or url.fragment:
        raise ValueError("nothing may follow the port")
    return value


def daemon_id(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.-]{0,64}", value):
        raise ValueError("use 64 letters, digits, dots, hyphens or underscores at most")
    return value


class Fleet(Section):
    """Reporting to an MQTT broker. Read from your own policy only."""

    broker: Annotated[str, AfterValidator(broker_url)] = ""
    """`mqtt://HOST:PORT`, or `mqtts://HOST:PORT` for TLS. Empty means no fleet."""
    id: Annotated[str, AfterValidator(daemon_id)] = ""
    """This daemon's name in topics. Empty means the machine's name with a lasting random ending."""
    allow_control: bool = False
    """Whether pause and resume are taken from the broker."""
    allow_events: bool = False
    """Whether hook events are taken from the broker, and answered."""
    username: str = ""
    """The name to log in with. `STACKD_MQTT_USERNAME` comes first."""
    password_file: str = ""
    """A file that holds the password. `STACKD_MQTT_PASSWORD` comes first."""
    ca_file: str = ""
    """The authority that signed the broker's certificate, if the system does not know it."""
    certificate_file: str = ""
    """A PEM file with this daemon's certificate and key, for a broker that asks for one."""
    outbox: Positive = 10_000
    """Messages kept while the broker is away. Past that, the oldest go, and outcomes go last."""

    @model_validator(mode="after")
    def _encrypted(self) -> Self:
        if (self.ca_file or self.certificate_file) and urlsplit(self.broker).scheme == "mqtt":
            raise ValueError("a certificate is named, but mqtt:// has no TLS; write mqtts://")
        return self
