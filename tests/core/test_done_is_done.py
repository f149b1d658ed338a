"""In any order of events, done means that each check has passed on the final files.

The test keeps its own account of the files and of the user's checks, and never asks the core.
"""

import random

import pytest

from stackd.core import messages
from stackd.frames.frame import Frame
from stackd.frames.tree import Tree
from stackd.session.phase import MOVES
from stackd.session.state import Session
from tests.support.core import Agent

SEEDS = range(100)
MESSAGES = ["use tabs there", "go on", "What does it do?", "Stop. Not that.", "SQLite"]
REPLIES = ["Done.", "Done.", "Done.", "", "Okay to force-push?", "Proceed to step 3?"]
FINISHES = ["stop"] * 8 + ["aborted", "length", "error"]


class Play:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.agent = Agent(can=["baseline"], policy={"limits.continuations": 6})
        # What decides a check: a tracked file, and one that no fingerprint shows.
        self.tracked, self.ignored, self.writes = 0, 0, 0
        self.owed = []
        self.passed_at = {}
        self.owed_before = {}
        self.order = None
        self.dones = 0
        self.give()

    def passes(self, command):
        return (self.tracked if command == "tracked" else self.ignored) % 3 == 1

    def send(self, type, **fields):
        reply = self.agent.send(type, **fields)
        if any(decision.outcome == "done" for decision in reply.decisions):
            for command in self.owed:
                assert self.passed_at.get(command) == self.writes, f"done over {command}"
            shown = reply.decisions[-1].checks
            assert {c.command for c in shown if c.end.status == "passed"} >= set(self.owed)
            self.dones += bool(self.owed)
            self.owed = []
        if reply.order and reply.order.do in ("check", "permit"):
            self.order = reply.order, self.writes
        elif reply.baseline == "now" and type == "user.message":
            self.send("work.starting", files=self.agent.files)
        return reply

    def answer(self):
        """Carry out the order in hand. Other moves may have come since it was given."""
        (order, writes), self.order = self.order, None
        if order.do == "permit":
            return self.send("permit.answered", ref=order.ref, allowed=True)
        passed = self.passes(order.command)
        self.passed_at[order.command] = writes if passed else None
        status = "passed" if passed else "failed"
        return self.send("check.finished", ref=order.ref, command=order.command, status=status)

    def message(self, text=None):
        name = f"m{len(self.owed_before)}"
        self.owed_before[name] = (self.agent.id, self.owed)
        text = text or self.random.choice(MESSAGES)
        self.send("user.message", text=text, message=name, files=self.agent.files)

    def give(self):
        self.owed = self.random.choice([["tracked"], ["ignored"], ["tracked", "ignored"]])
        self.send("user.command", text="Mend it " + " ".join(f'--check "{c}"' for c in self.owed))
        self.message("Mend it")

    def stop(self):
        fields = {"text": self.random.choice(REPLIES), "finish": self.random.choice(FINISHES)}
        self.send("turn.ended", turn=f"t{self.agent.now}", files=self.agent.files, **fields)

    def edit(self):
        self.tracked, self.writes = self.random.randrange(4), self.writes + 1
        self.agent.files = f"files{self.tracked}"
        self.send("step.finished", tool="edit", paths=["a.py"], files=self.agent.files)

    def command(self):
        self.ignored, self.writes = self.random.randrange(4), self.writes + 1
        self.send("step.finished", tool="bash", input=f"./set {self.ignored}", exit=0)

    def frame(self):
        if self.random.random() < 0.4:
            check = self.random.choice(["", "tracked"])
            name, args = "push", {"title": "Part", "successCriteria": "It works", "check": check}
        else:
            name, args = "pop", {"status": "completed", "results": "It works."}
        self.send("tool.called", name=f"stack_frame_{name}", args=args, files=self.agent.files)

    def earlier_message(self):
        own = [name for name, (who, _) in self.owed_before.items() if who == self.agent.id]
        return self.random.choice(own) if own else None

    def undo(self):
        if name := self.earlier_message():
            self.owed = self.owed_before[name][1]
            self.send("turn.undone", message=name)
            self.message()

    def fork(self):
        name = self.earlier_message() if self.random.random() < 0.3 else None
        self.owed = self.owed_before[name][1] if name else self.owed
        origin, self.agent.id, self.order = self.agent.id, f"fork{self.agent.now}", None
        self.send("session.opened", can=["baseline"], fork_of=origin, fork_at=name)
        self.message()

    def restart(self):
        """The daemon's, which leaves only what is saved, and sometimes the host's too."""
        project = self.agent.project
        for name, session in list(project.sessions.items()):
            project.sessions[name] = Session.model_validate_json(session.model_dump_json())
        saved = [frame.model_dump_json(exclude_defaults=True) for frame in project.tree]
        project.tree = Tree(map(Frame.model_validate_json, saved))
        if self.random.random() < 0.5:
            run = {"id": f"run{self.agent.now}"} if self.random.random() < 0.5 else None
            self.order = None
            self.send("session.opened", can=["baseline"], run=run)
            self.message()

    def run(self):
        moves = [self.stop] * 6 + [self.edit, self.command, self.message] * 3 + [self.frame] * 2
        moves += [self.give, self.undo, self.fork, self.restart]
        for _ in range(60):
            self.random.choice(moves)()
            while self.order and self.random.random() < 0.85:
                self.answer()
        return self.dones


def test_done_needs_a_pass_on_the_final_files_and_phases_keep_to_their_table(monkeypatch):
    changes, set_field = set(), Session.__setattr__

    def watched(session, name, value):
        if name == "phase" and value != session.phase:
            changes.add((session.phase, value))
        set_field(session, name, value)

    monkeypatch.setattr(Session, "__setattr__", watched)
    assert sum(Play(seed).run() for seed in SEEDS) >= 30, (
        "too few plays reach done to show anything"
    )
    assert changes <= {(phase, to) for phase, allowed in MOVES.items() for to in allowed}
    assert len(changes) >= 8


def test_it_fails_with_the_rule_that_a_message_suspends_the_task(monkeypatch):
    renew = messages._renew

    def suspending(scene):
        task = scene.session.task
        if task.tick != scene.tick and not messages.user.says_go_on(scene.event.text):
            # As in stackd 0.1: the checks count again only after an edit.
            task.given, task.edited, task.start, task.state = [], False, {}, "active"
        renew(scene)

    monkeypatch.setattr(messages, "_renew", suspending)
    with pytest.raises(AssertionError, match="done over"):
        for seed in SEEDS:
            Play(seed).run()
