"""Plays the host's part against the pure core."""

import itertools
import re
from functools import cache

from stackd.config.models import reader
from stackd.core.engine import step
from stackd.events.inbound import EVENT
from stackd.policy.model import Policy
from stackd.session.project import Project
from stackd.session.rules import Rules

_ids = itertools.count()


@cache
def shipped_reader():
    return reader(Policy())[0]


class Agent:
    """One session. `checks` maps a command to its (status, output); any other check passes.

    `found` maps a command to more fields of its answer, and `saved` holds those of a checkpoint.
    """

    def __init__(self, session="s1", project=None, policy=None, level="auto", env=None, **opened):
        self.id = session
        self.project = project or Project("/project")
        self.rules = Rules(Policy().changed(policy or {}), shipped_reader())
        self.now = 1_000_000
        self.files = "clean"
        self.checks, self.ran, self.asked, self.allow = {}, [], [], True
        self.decisions, self.notices, self.logs = [], [], []
        self.found, self.orders, self.saved, self.rounds, self.results = {}, [], {}, [], {}
        env = ({"STACK_AUTONOMY_LEVEL": level} if level else {}) | (env or {})
        self.send("session.opened", env=env, **opened)

    @property
    def state(self):
        return self.project.sessions[self.id]

    @property
    def last(self):
        return self.decisions[-1]

    def frame(self, title):
        (found,) = [f for f in self.project.tree.frames.values() if f.title == title]
        return found

    def send(self, type, **fields):
        self.now += 1000
        base = {"id": f"e{next(_ids)}", "project": self.project.path, "session": self.id}
        event = EVENT.validate_python(base | {"type": type, "at": self.now} | fields)
        self.reply = step(self.project, event, self.rules)
        self.decisions += self.reply.decisions
        self.notices += self.reply.notices
        self.logs += self.reply.logs
        if result := self.reply.checkpoints and self.reply.checkpoints.result:
            self.results[result.number] = result
        return self.reply

    def obey(self, reply):
        while reply.order and reply.order.do in ("check", "permit"):
            order = reply.order
            if order.do == "permit":
                self.asked.append(order)
                reply = self.send("permit.answered", ref=order.ref, allowed=self.allow)
                continue
            self.ran.append(order.command)
            self.orders.append(order)
            assert len(self.ran) < 1000
            status, output = self.checks.get(order.command, ("passed", ""))
            reply = self.send(
                "check.finished",
                ref=order.ref,
                command=order.command,
                status=status,
                output=output,
                exit=int(status != "passed"),
                **{
                    name: value
                    for name, value in self.found.get(order.command, {}).items()
                    if name != "audit" or order.audit
                },
            )
        return reply

    def user(self, text="Build the importer", **fields):
        if self.send("user.message", text=text, files=self.files, **fields).baseline == "now":
            self.start()
        return self

    def start(self):
        return self.obey(self.send("work.starting", files=self.files, saved=self.save("start")))

    def save(self, at):
        """A checkpoint, if the last reply asked for one."""
        wanted = self.reply.checkpoints
        if not wanted or wanted.at != at:
            return None
        if at == "start":
            self.rounds = []
        if self.rounds[-1:] != [self.files]:
            self.rounds.append(self.files)
        return {"task": wanted.task, "round": len(self.rounds) - 1} | self.saved

    def command(self, text):
        """`/stack TEXT`, with the message that it makes."""
        reply = self.send("user.command", text=text)
        if reply.order:
            self.user(reply.order.text)
        return reply

    def fix(self):
        """An edit after which every check passes."""
        self.checks.clear()
        self.edit()

    def tool(self, name, call=None, **args):
        fields = {"name": f"stack_{name}", "args": args, "files": self.files}
        return self.obey(self.send("tool.called", call=call or f"c{next(_ids)}", **fields)).text

    def push(self, title, **args):
        text = self.tool("frame_push", title=title, successCriteria=f"{title} works", **args)
        found = re.search(r"f_[0-9a-f]+", text)
        return found[0] if found and not self.reply.refused else text

    def plan(self, *titles):
        children = [{"title": title, "successCriteria": f"{title} works"} for title in titles]
        return self.tool("frame_plan_children", children=children)

    def pop(self, status="completed", results="It is written.", **args):
        return self.tool("frame_pop", status=status, results=results, **args)

    def edit(self, files=None, path="app.py"):
        self.files = files or f"files{next(_ids)}"
        fields = {"input": f"{path} {self.files}", "paths": [path], "files": self.files}
        return self.send("step.finished", tool="edit", output="Edited", **fields)

    def bash(self, command, exit=0, output="", **fields):
        fields |= {"input": command, "exit": exit, "output": output}
        return self.send("step.finished", tool="bash", **fields)

    def todos(self, **statuses):
        todos = [{"text": text, "status": status} for text, status in statuses.items()]
        self.send("todos.updated", todos=todos)

    def end(self, text="I wrote part of it.", **fields):
        """Report a stop, and return the reply without carrying out its order."""
        fields = {
            "turn": f"t{next(_ids)}",
            "files": self.files,
            "saved": self.save("stop"),
        } | fields
        return self.send("turn.ended", text=text, **fields)

    def stop(self, text="I wrote part of it.", **fields):
        """Report a stop, and return the continuation's text, if there is one."""
        order = self.obey(self.end(text, **fields)).order
        return order.text if order and order.do == "continue" else None

    def verdict(self):
        return self.last.action, self.last.reason, self.last.outcome


def working(**options):
    """A session with an open todo."""
    agent = Agent(**options).user()
    agent.todos(parse="pending")
    return agent


def red(output="FAILED test_parse", text="Build the importer", **options):
    """A session whose user gave a check, which was seen to fail at the start."""
    agent = Agent(level=None, env={"STACK_CHECK": "make test"}, can=["baseline"], **options)
    agent.checks["make test"] = ("failed", output)
    return agent.user(text, message="m1")


def checked(output="FAILED test_parse", status="failed", **options):
    """A session whose user gave a check, which does not pass."""
    agent = Agent(level=None, env={"STACK_CHECK": "make test"}, **options).user()
    agent.checks["make test"] = (status, output)
    return agent
