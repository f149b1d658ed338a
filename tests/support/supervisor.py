"""The daemon's synchronous part, with its real store, in the test's own process."""

import uuid

from stackd import paths
from stackd.events.inbound import EVENT
from stackd.service.policies import Policies
from stackd.service.supervisor import Supervisor
from stackd.store.database import Database


def move_home(monkeypatch, home):
    monkeypatch.setenv("HOME", str(home))
    for name in ("CONFIG_HOME", "STATE_HOME", "CACHE_HOME", "RUNTIME_DIR"):
        monkeypatch.delenv(f"XDG_{name}", raising=False)
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)


class Local:
    """Uses the folders that the environment names, so call `move_home` first."""

    def __init__(self, project):
        project.mkdir(parents=True, exist_ok=True)
        self.project, self.path = project, str(project)
        self._open()

    def _open(self):
        self.supervisor = Supervisor(Database(paths.database()), Policies())
        self.sql = self.supervisor.database.sql

    def restart(self):
        self.close()
        self._open()

    def close(self):
        self.supervisor.database.close()

    def event(self, type, session="s1", **fields):
        known = {"type": type, "id": uuid.uuid4().hex, "project": self.path, "session": session}
        return EVENT.validate_python(known | fields)

    def send(self, type, session="s1", **fields):
        return self.supervisor.handle(self.event(type, session, **fields))

    def call(self, name, session="s1", **args):
        return self.send("tool.called", session, name=name, args=args)

    def push(self, title, session="s1"):
        return self.call("stack_frame_push", session, title=title, successCriteria="It works")

    def begin_work(self, session="s1", level="auto", **fields):
        """A session with an open todo, whose next stop `auto` continues."""
        env = {"STACK_AUTONOMY_LEVEL": level} if level else {}
        todos = [{"text": "Write the parser", "status": "pending"}]
        return [
            self.send("session.opened", session, env=env, **fields),
            self.send("user.message", session, text="Build a parser", **fields),
            self.send("todos.updated", session, todos=todos, **fields),
        ]

    def stop_event(self, session="s1", **fields):
        return self.event("turn.ended", session, turn=uuid.uuid4().hex, text="I began.", **fields)

    def stop(self, session="s1", **fields):
        return self.supervisor.handle(self.stop_event(session, **fields))

    def count(self, table):
        return self.sql.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
