"""A real Mosquitto on a free loopback port, and a subscriber that is not stackd's."""

import getpass
import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import paho.mqtt.client as mqtt

from tests.support.daemon import wait_for
from tests.support.host import free_port


class Broker:
    def __init__(self, folder, config="allow_anonymous true"):
        self.folder = Path(folder)
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.process = None
        (self.folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\npersistence true\npersistence_location {self.folder}/\n"
            f"set_tcp_nodelay true\nmax_queued_messages 100000\n"
            f"listener {self.port} 127.0.0.1\n{config}\n"
        )

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin:/usr/local/sbin")
        assert program, "Mosquitto is not installed; scripts/test says how to get it"
        command = [program, "-c", self.folder / "mosquitto.conf"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        wait_for(self._listens)
        return self

    def stop(self, crash=False):
        if self.process:
            self.process.kill() if crash else self.process.terminate()
            self.process.wait()

    def _listens(self):
        assert self.process.poll() is None, "Mosquitto exited"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Listener:
    """Hears everything under `stackd/`, in a session that the broker keeps for it."""

    def __init__(self, broker):
        self.heard, self.ready = [], False
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, "listener", clean_session=False)
        self.client.reconnect_delay_set(1, 1)
        self.client.on_connect = lambda client, *_: client.subscribe("stackd/#", qos=1)
        self.client.on_subscribe = lambda *_: setattr(self, "ready", True)
        self.client.on_message = lambda _, __, m: self.heard.append((m.topic, m.payload))
        self.client.connect("127.0.0.1", broker.port)

    def __enter__(self):
        self.client.loop_start()
        wait_for(lambda: self.ready)
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def on(self, leaf):
        return [json.loads(body) for topic, body in self.heard if topic.endswith(f"/{leaf}")]

    def publish(self, topic, payload, **options):
        self.client.publish(topic, payload, qos=1, **options).wait_for_publish(30)
