"""Sessions for the views to show, played through a real store."""

import uuid

NASTY = (
    "</style><script>alert(1)</script><img src=x onerror=alert(2)> [red]x[/] \x1b]0;pwn\x07\x1b[2J"
)


class Scene:
    """One session. `send(type, session, **fields)` delivers an event and returns a dict."""

    def __init__(
        self, send, name="s1", task="Build the importer", level="auto", check=None, **opened
    ):
        self._send, self.name = send, name
        self.now, self.files, self.failure = opened.pop("at", 1_800_000_000_000), "clean", None
        self.tests = None
        env = {"STACK_AUTONOMY_LEVEL": level} | ({"STACK_CHECK": check} if check else {})
        self.send("session.opened", env=env, **opened)
        self.send("user.message", text=task, files=self.files)

    def send(self, type, seconds=1, **fields):
        """Carries out orders: a check passes unless `failure` holds its output."""
        self.now += seconds * 1000
        reply = self._send(type, self.name, at=self.now, **fields)
        order = reply.get("order") or {}
        if order.get("do") == "permit":
            return self.send("permit.answered", ref=order["ref"], allowed=True)
        if order.get("do") == "check":
            result = {"status": "failed", "output": self.failure} if self.failure else {}
            result = {"ref": order["ref"], "command": order["command"], "status": "passed"} | result
            return self.send("check.finished", **result, tests=self.tests)
        return reply

    def frame(self, verb, call=None, **args):
        fields = {"name": f"stack_frame_{verb}", "args": args, "files": self.files, "call": call}
        reply = self.send("tool.called", **fields)
        assert not reply.get("refused"), reply["text"]

    def plan(self, *titles, check=""):
        children = [{"title": t, "successCriteria": f"{t} works", "check": check} for t in titles]
        self.frame("plan_children", children=children)

    def start(self, title):
        self.frame("activate", sessionID=title)

    def do(self, title, tokens=1000, results="It is written."):
        self.start(title)
        self.edit(tokens)
        self.frame("pop", status="completed", results=results)

    def edit(self, tokens=1000):
        self.files = uuid.uuid4().hex
        self.send("model.finished", 10, tokens=tokens, cost=tokens / 100_000)
        self.send("step.finished", tool="edit", input=self.files, paths=["a.py"], files=self.files)

    def fail(self, times=3):
        for attempt in range(times):
            self.send("step.finished", tool="bash", input=f"make {attempt}", exit=1, output="boom")

    def stop(self, text="I wrote part of it.", **fields):
        return self.send("turn.ended", turn=uuid.uuid4().hex, text=text, files=self.files, **fields)


def nasty(send):
    """A session with markup and terminal escapes wherever others' text can stand."""
    scene = Scene(send, task=NASTY, check=f"echo {NASTY}")
    scene.plan(f"a {NASTY}", f"b {NASTY}", "W" * 400, "漢字" * 100)
    scene.do(f"a {NASTY}", results=NASTY)
    scene.frame("invalidate", sessionID=f"b {NASTY}", reason=NASTY)
    scene.failure = NASTY + "x" * 500
    scene.stop(changed=[f"tests/{NASTY}.py"])
    scene.stop(f"Which database should I use, {NASTY}?")
    return scene
