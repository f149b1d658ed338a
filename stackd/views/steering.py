"""Pausing, and changing frames, from a shell."""

import re

from stackd import client
from stackd.errors import UserError
from stackd.events.inbound import WHOLE_PROJECT
from stackd.store.history import History
from stackd.text import printable
from stackd.views import sessions

# The tools answer an agent, and point it to other tools.
_FOR_A_PERSON = {
    "stack_frame_activate": "`stackd frame activate`",
    "stack_frame_invalidate": "`stackd frame invalidate`",
    "stack_status": "`stackd tree`",
    "Call stack_frame_activate": "Run `stackd frame activate`",
    "successCriteria:": "criteria:",
}
_AGENTS_WORDS = re.compile("|".join(_FOR_A_PERSON) + r"| Call stack_\w+ again, with [\w?, ]+\.$")


def steer(project: str, session: str | None, action: str) -> str:
    if session is not None:
        with History.open() as history:
            sessions.require(history, project, session)
    client.ensure()
    client.send("steered", project, session or WHOLE_PROJECT, action=action)
    whom = f"session {session}" if session else f"every session of {project}"
    if action == "resume":
        return printable(f"Resumed {whom}. Say go on to an agent that has stopped.")
    undo = "stackd resume" + (f" --session {session}" if session else "")
    return printable(
        f"Paused {whom}. A running turn finishes; nothing is continued until `{undo}`."
    )


def call(
    project: str, session: str | None, verb: str, about: str | None = None, **args: str
) -> str:
    """Call `stack_frame_VERB` as the user: in the session that owns the frame `about`, if any."""
    with History.open() as history:
        if session is None and about and (frame := history.project(project).tree.get(about)):
            session = frame.session
        session = sessions.require(history, project, session)
    client.ensure()
    name = f"stack_frame_{verb}"
    reply = client.send("tool.called", project, session, name=name, args=args, by="user")
    text = _AGENTS_WORDS.sub(lambda found: _FOR_A_PERSON.get(found[0], ""), reply["text"])
    if reply.get("refused"):
        raise UserError(text.removeprefix("Refused: "))
    return printable(text)
