"""aiomqtt's client, with two things of MQTT 5 that it and paho leave out.

They ignore the broker's Receive Maximum, and take a refusing PUBACK for success.
"""

import asyncio
from typing import Any

import aiomqtt
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

_MOST_IN_FLIGHT = 20


class Client(aiomqtt.Client):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._acknowledgements: dict[int, asyncio.Future[ReasonCode]] = {}
        self._window = asyncio.Semaphore(1)

    async def deliver(self, topic: str, payload: str, retain: bool = False) -> str:
        """Publish at QoS 1. Gives the broker's reason if it refuses the message, and else ""."""
        # Waiting for room here keeps that wait out of the timeout.
        async with self._window:
            sent = self._client.publish(topic, payload, qos=1, retain=retain)
            if sent.rc:
                raise aiomqtt.MqttCodeError(sent.rc, "Could not publish message")
            answer = self._acknowledgements[sent.mid] = asyncio.Future()
            try:
                code = await self._wait_for(answer, timeout=None)
            finally:
                del self._acknowledgements[sent.mid]
        return str(code) if code.is_failure else ""

    async def listen(self, topic: str, mark_retained: bool = False) -> str:
        """Subscribe at QoS 1, with a result as for `deliver`.

        With `mark_retained`, a retained message has its flag also when it is passed on at once.
        """
        options = SubscribeOptions(qos=1, retainAsPublished=mark_retained)
        (code,) = await self.subscribe(topic, options=options)
        return str(code) if isinstance(code, ReasonCode) and code.is_failure else ""

    def _on_connect(self, *args: Any) -> None:
        most = min(_MOST_IN_FLIGHT, getattr(args[-1], "ReceiveMaximum", _MOST_IN_FLIGHT))
        # paho's own setter refuses once it is connected, and only then is the limit known.
        self._client._max_inflight_messages = most
        self._window = asyncio.Semaphore(most)
        super()._on_connect(*args)

    def _on_publish(self, *args: Any) -> None:
        _, _, mid, code, _ = args
        if (answer := self._acknowledgements.get(mid)) and not answer.done():
            answer.set_result(code)
        super()._on_publish(*args)
