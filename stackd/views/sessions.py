"""Finding the session that a command is about."""

from stackd.config import models
from stackd.errors import UserError
from stackd.session.rules import Rules
from stackd.store.history import History
from stackd.text import one_line

HOW_TO_START = 'Start your agent here after `stackd install`, or try `stackd run "TASK"`.'
_SUGGESTED = 3


def find(history: History, project: str, wanted: str | None) -> str | None:
    """The session that is named or, with no name, the latest that a person talks to."""
    rows = history.sessions(project)
    latest = [row.id for row in rows if row.parent is None]
    if wanted is None:
        return latest[0] if latest else None
    if any(row.id == wanted for row in rows):
        return wanted
    hint = f"The latest: {', '.join(latest[:_SUGGESTED])}." if latest else HOW_TO_START
    raise UserError(f'{project} has no session "{one_line(wanted)}". {hint}')


def require(history: History, project: str, wanted: str | None) -> str:
    if session := find(history, project, wanted):
        return session
    raise UserError(none_yet(project))


def none_yet(project: str) -> str:
    return f"{project} has no sessions yet. {HOW_TO_START}"


def rules(history: History, project: str) -> Rules:
    policy = history.policy(project)
    return Rules(policy, models.reader(policy)[0])
