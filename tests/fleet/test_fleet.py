import asyncio
import json
import re
import signal
import sqlite3
import ssl
import subprocess
from contextlib import closing
from itertools import accumulate
from pathlib import Path

import pytest

from stackd.errors import UserError
from stackd.fleet import connection, console
from stackd.fleet.messages import Published
from stackd.fleet.outbox import Outbox
from stackd.policy.fleet import Fleet
from stackd.service.member import Member
from stackd.store import schema
from tests.support.broker import Broker, Listener
from tests.support.daemon import Daemon, wait_for
from tests.support.supervisor import Local, move_home

MANUAL = (Path(__file__).parents[2] / "docs/fleet.md").read_text()
OPEN = "allow_control = true\nallow_events = true\n"


def policy(url, more="", name="one"):
    return f'[autonomy]\nlevel = "auto"\n[fleet]\nbroker = "{url}"\nid = "{name}"\n{more}'


def link(daemon):
    return daemon.request("GET", "/v1/status")["fleet"]


def connected(daemon):
    return wait_for(lambda: link(daemon)["connected"], seconds=60)


def finish(daemon, session, words="Done."):
    daemon.send("user.message", session, text="Tidy the zebra enclosure")
    return daemon.send("turn.ended", session, turn="t1", text=words)


def ended(listener):
    return {message["session"] for message in listener.on("outcomes")}


def manual_block(language, containing):
    blocks = re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    (block,) = [block for block in blocks if containing in block]
    return block


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path) as broker:
        yield broker


def test_outcomes_are_published_without_anyones_words_and_a_death_is_announced(tmp_path, broker):
    with Listener(broker) as listener, Daemon(tmp_path, policy=policy(broker.url)) as daemon:
        finish(daemon, "s1", "May I push to https://me:hunter2secret@example.com/zebra.git?")
        wait_for(lambda: ended(listener))
        wait_for(lambda: [s for s in listener.on("status")[-1]["sessions"] if s["outcome"]])
        assert listener.on("outcomes")[0]["outcome"] == "needs_you"
        assert listener.on("decisions")[0]["action"] == "ask"
        assert not re.search(rf"zebra|hunter2|{tmp_path}", str(listener.heard))
        assert re.search(r"one  online.*\n  needs you  s1", daemon.stackd("fleet").stdout)

        refused = daemon.stackd("fleet", "pause", "one", check=False)
        assert refused.returncode == 1 and "allow_control" in refused.stdout
        listener.publish("stackd/one/control", '{"action": "pause"}')
        listener.publish("stackd/one/events", json.dumps(daemon.event("user.message", text="x")))
        wait_for(lambda: len(listener.on("replies")) == 2)
        assert all("does not set" in reply["error"] for reply in listener.on("replies"))

        daemon.request("POST", "/v1/forget", {"project": str(daemon.project)})
        wait_for(lambda: listener.on("status")[-1]["sessions"] == [])

        daemon.kill()
        wait_for(lambda: not listener.on("status")[-1]["online"])


def test_nothing_is_lost_while_the_broker_is_down_or_restarts(tmp_path, broker):
    with Listener(broker) as listener:
        broker.stop()
        with Daemon(tmp_path, policy=policy(broker.url)) as daemon:
            assert finish(daemon, "early")["decisions"][0]["outcome"] == "done"
            assert "not connected" in daemon.stackd("status").stdout
            daemon.kill()
            daemon.start()
            broker.start()
            wait_for(lambda: "early" in ended(listener), seconds=60)
            for n in range(20):
                finish(daemon, f"s{n}")
                if n == 10:
                    broker.stop(crash=True)
            broker.start()
            wait_for(lambda: len(ended(listener)) == 21, seconds=60)
            assert len({message["id"] for message in listener.on("outcomes")}) == 21
        wait_for(lambda: not listener.on("status")[-1]["online"])


def test_the_fleet_follows_the_policy_file_and_pauses_one_or_all(tmp_path, broker):
    with (
        Daemon(tmp_path / "a", policy="") as one,
        Daemon(tmp_path / "b", policy=policy(broker.url, OPEN, "two")) as two,
    ):
        assert "There is no fleet" in one.stackd("fleet", check=False).stderr
        one.user_policy.write_text(policy(broker.url, OPEN))
        assert connected(one) and connected(two)
        assert one.stackd("fleet", "pause", "--all").stdout == "one: paused\ntwo: paused\n"
        one.stackd("fleet", "resume", "one")
        reasons = [finish(daemon, "s1")["decisions"][0]["reason"] for daemon in (one, two)]
        assert reasons == ["done", "paused"]


def test_mosquitto_rr_gets_a_continuation_by_the_manuals_recipe(tmp_path, broker):
    with Daemon(tmp_path, policy=policy(broker.url, OPEN, "build-3")) as daemon:
        connected(daemon)
        recipe = manual_block("sh", "mosquitto_rr").replace("-p 1883", f"-p {broker.port}")
        done = subprocess.run(["sh", "-ec", recipe], capture_output=True, text=True, timeout=60)
        order = json.loads(done.stdout.splitlines()[-1])["order"]
        assert order["do"] == "continue" and "Write the tests" in order["text"]


def test_junk_is_refused_and_remote_events_touch_no_file_or_local_session(tmp_path, broker):
    with Listener(broker) as listener:
        listener.publish("stackd/one/control", '{"action": "pause"}', retain=True)
        listener.publish("stackd/junk/status", b"\xff", retain=True)
        forged = {"id": "evil", "online": True, "version": "\x1b]0;x\x07"}
        listener.publish("stackd/evil/status", json.dumps(forged), retain=True)
        with Daemon(tmp_path, policy=policy(broker.url, OPEN)) as daemon:
            connected(daemon)
            junk = [b"", b"\xff\x00", b"[" * 5000, b'{"type": "nothing"}']
            junk.append(json.dumps(daemon.event("frames.archived")))
            listener.publish("stackd/one/events", b" " * 2**21)
            for leaf in ("events", "control"):
                for payload in junk:
                    listener.publish(f"stackd/one/{leaf}", payload)
            args = {"title": "Remote", "successCriteria": "x"}
            push = daemon.event("tool.called", name="stack_frame_push", args=args)
            for event in (push, daemon.event("turn.ended", turn="t1")):
                listener.publish("stackd/one/events", json.dumps(event))
            wait_for(lambda: len(listener.on("replies")) == 12)
            refused = ["error" in reply for reply in listener.on("replies")]
            assert refused == [True] * 10 + [False] * 2
            assert list(daemon.project.iterdir()) == []
            assert "Remote" not in daemon.call("stack_tree")
            assert not daemon.request("GET", "/v1/status")["paused"]
            listed = daemon.stackd("fleet").stdout
            assert "evil" in listed and "\x1b" not in listed


def test_tls_passwords_and_the_manuals_acl(tmp_path):
    for command in (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 1"
        " -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1",
        "mosquitto_passwd -c -b passwords one first",
        "mosquitto_passwd -b passwords operator second",
    ):
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "acl").write_text(manual_block("text", "pattern"))
    (tmp_path / "secret").write_bytes(b"\xef\xbb\xbffirst\r\n")
    files = {"certfile": "cert.pem", "keyfile": "key.pem", "password_file": "passwords"}
    config = "\n".join(f"{k} {tmp_path / v}" for k, v in (files | {"acl_file": "acl"}).items())
    with Broker(tmp_path, config) as broker:
        login = f'{OPEN}username = "one"\npassword_file = "{tmp_path}/secret"\n'
        untrusting = policy(broker.url.replace("mqtt:", "mqtts:"), login)
        with Daemon(tmp_path, policy=untrusting) as daemon:
            wait_for(lambda: "certificate" in link(daemon)["trouble"])
            daemon.user_policy.write_text(f'{untrusting}ca_file = "{tmp_path}/cert.pem"\n')
            connected(daemon)

            def as_operator(password):
                return daemon.env | {
                    "STACKD_MQTT_USERNAME": "operator",
                    "STACKD_MQTT_PASSWORD": password,
                }

            wrong = daemon.stackd("fleet", env=as_operator("guess"), check=False)
            assert wrong.returncode == 1 and "authori" in wrong.stderr
            assert "knows no daemon" in daemon.stackd("fleet", "pause", "one", check=False).stderr
            daemon.stackd("fleet", "pause", "one", env=as_operator("second"))
            assert daemon.request("GET", "/v1/status")["paused"]


@pytest.mark.parametrize("key", ["password_file", "ca_file", "certificate_file"])
@pytest.mark.parametrize("name", ["/no/such/file", "~nobody-here/file"])
def test_a_file_that_cannot_be_read_is_named_with_its_key(key, name):
    with pytest.raises(UserError, match=f"fleet.{key}, {name}"):
        connection.client(Fleet(broker="mqtts://127.0.0.1", **{key: name}))


def test_what_an_acl_refuses_is_kept_and_named_and_sent_once_it_is_allowed(tmp_path):
    acl = tmp_path / "acl"
    acl.write_text(
        "topic read stackd/#\ntopic write stackd/+/outcomes\ntopic write stackd/+/status\n"
    )
    with (
        Broker(tmp_path, f"allow_anonymous true\nacl_file {acl}") as broker,
        Listener(broker) as listener,
        Daemon(tmp_path, policy=policy(broker.url, OPEN)) as daemon,
    ):
        for session in "ab":
            finish(daemon, session)
            wait_for(lambda session=session: session in ended(listener))
        (problem,) = daemon.answers()["problems"]
        assert "refuses stackd/one/decisions (Not authorized)" in problem
        refused = daemon.stackd("fleet", "pause", "one", check=False)
        assert refused.returncode == 1 and "refuses the command" in refused.stdout
        daemon.stop()  # A clean goodbye deletes whatever counts as sent.
        daemon.start()
        wait_for(lambda: daemon.answers()["problems"])
        acl.write_text("topic readwrite stackd/#\n")
        broker.process.send_signal(signal.SIGHUP)
        wait_for(lambda: len(listener.on("decisions")) == 2 and not daemon.answers()["problems"])
        assert len(listener.on("outcomes")) == 2


def test_no_more_messages_are_in_flight_than_the_broker_allows(tmp_path):
    async def sent_before_any_answer(broker):
        async with connection.client(Fleet(broker=broker.url)) as client:
            packets = []
            client._client.on_log = lambda *args: packets.append(args[-1].split(" (")[0])
            sending = [client.deliver("stackd/x/decisions", "{}") for _ in range(30)]
            sending += [client.publish("stackd/x/replies", "{}", qos=1) for _ in range(5)]
            assert not any(await asyncio.gather(*sending))
        steps = [{"Sending PUBLISH": 1, "Received PUBACK": -1}.get(packet, 0) for packet in packets]
        assert steps.count(1) == 35
        return max(accumulate(steps))

    with Broker(tmp_path, "allow_anonymous true\nmax_inflight_messages 2") as broker:
        assert asyncio.run(sent_before_any_answer(broker)) == 2


def test_a_retained_command_is_ignored_also_while_the_daemon_is_connected(tmp_path, broker):
    with Listener(broker) as listener, Daemon(tmp_path, policy=policy(broker.url, OPEN)) as daemon:
        connected(daemon)
        listener.publish("stackd/one/control", '{"action": "pause"}', retain=True)
        listener.publish("stackd/one/control", "the next message")
        wait_for(lambda: listener.on("replies"))
        assert "error" in listener.on("replies")[0] and not daemon.answers()["paused"]


def test_an_authority_without_key_usage_is_accepted_where_python_is_strict(tmp_path, monkeypatch):
    (tmp_path / "names").write_text("subjectAltName=IP:127.0.0.1")
    for command in (
        "req -x509 -newkey rsa:2048 -nodes -days 1 -extensions v3_ca -keyout ca.key -out ca.crt"
        " -subj /CN=ca",
        "req -x509 -key ca.key -days 1 -out other.crt -subj /CN=other",
        "req -newkey rsa:2048 -nodes -keyout key.pem -out server.csr -subj /CN=127.0.0.1",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -days 1 -out cert.pem"
        " -extfile names",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    usual = ssl.create_default_context

    def as_from_python_3_13(**options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_from_python_3_13)
    config = f"allow_anonymous true\ncertfile {tmp_path}/cert.pem\nkeyfile {tmp_path}/key.pem"
    with Broker(tmp_path, config) as broker:

        def probe(**fleet):
            asyncio.run(console.probe(Fleet(broker=broker.url.replace("mqtt", "mqtts"), **fleet)))

        probe(ca_file=str(tmp_path / "ca.crt"))
        with pytest.raises(UserError, match="certificate verify failed"):
            probe(ca_file=str(tmp_path / "other.crt"))
        # As one of the system's authorities it is held to the strict rules, and the cause is named.
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.crt"))
        with pytest.raises(UserError, match="key usage"):
            probe()


def message(name):
    fields = {"step": 0, "action": "stop", "reason": "done", "applied": True, "outcome": None}
    rest = {"project": "p", "session": "s", "scores": {}, "revision": "r", "at": 0}
    return Published(id=str(name), **fields, **rest).model_dump_json()


def test_a_full_outbox_gives_up_decisions_before_outcomes():
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as sql:
        schema.migrate(sql)
        outbox = Outbox(sql, pytest.fail)
        for n in range(500):
            outbox.add("decisions" if n % 50 else "outcomes", message(n), most=40)
        decisions = outbox.waiting("decisions")
        assert len(decisions) <= 30 and decisions[-1][1] == message(499)
        assert len(outbox.waiting("outcomes")) == 10


def test_the_outbox_goes_on_after_a_corrupt_database_is_replaced(tmp_path, monkeypatch):
    move_home(monkeypatch, tmp_path)
    with closing(Local(tmp_path / "project")) as local:
        member = Member(local.supervisor)
        member.outbox.add("outcomes", message("before"), most=9)
        member.outbox.sent("outcomes", member.outbox.waiting("outcomes")[-1][0])
        local.supervisor.database.start_afresh()
        member.outbox.add("outcomes", message("after"), most=9)
        assert [text for _, text in member.outbox.waiting("outcomes")] == [message("after")]
