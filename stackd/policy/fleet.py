"""The `[fleet]` keys."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from stackd.policy.values import Section


def broker_url(value: str) -> str:
    url = urlsplit(value)
    if value and (url.scheme not in ("mqtt", "mqtts") or not url.hostname or url.port == 0):
        raise ValueError("write it as mqtt://HOST:PORT or mqtts://HOST:PORT")
    if url.username or url.password:
        raise ValueError("keep credentials out of the address")
    return value


class Fleet(Section):
    """Reporting to an MQTT broker. Read from your own policy only."""

    broker: Annotated[str, AfterValidator(broker_url)] = ""
    """`mqtt://HOST:PORT`, or `mqtts://HOST:PORT` for TLS. Empty means no fleet."""
