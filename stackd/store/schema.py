"""The database's tables. Each migration is a list of statements that raises the version by one."""

import sqlite3
from collections.abc import Sequence

from stackd.errors import UserError

_FIRST = (
    "CREATE TABLE projects (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, meta TEXT NOT NULL)",
    # `last` is the session's latest event, and `seen` the daemon's own clock at that moment.
    """CREATE TABLE sessions (
        project INTEGER NOT NULL, id TEXT NOT NULL, parent TEXT,
        last INTEGER NOT NULL DEFAULT 0, seen INTEGER NOT NULL, body TEXT NOT NULL,
        UNIQUE (project, id))""",
    """CREATE TABLE frames (
        project INTEGER NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (project, id))""",
    """CREATE TABLE unmirrored (
        project INTEGER NOT NULL, id TEXT NOT NULL, PRIMARY KEY (project, id)) WITHOUT ROWID""",
    """CREATE TABLE archive (
        project INTEGER NOT NULL, id TEXT NOT NULL, seen INTEGER NOT NULL, body TEXT NOT NULL)""",
    """CREATE TABLE shelf (
        project INTEGER NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (project, key))""",
    # `body` holds the fields that have no column and differ from their defaults.
    """CREATE TABLE events (
        seq INTEGER PRIMARY KEY, project INTEGER NOT NULL, session TEXT NOT NULL, id TEXT NOT NULL,
        type TEXT NOT NULL, at INTEGER NOT NULL, seen INTEGER NOT NULL, revision TEXT NOT NULL,
        body TEXT NOT NULL, reply TEXT, UNIQUE (project, session, id))""",
    """CREATE TABLE decisions (
        event INTEGER NOT NULL, place INTEGER NOT NULL, project INTEGER NOT NULL,
        session TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (event, place))""",
    "CREATE INDEX decisions_by_session ON decisions (project, session)",
    "CREATE TABLE policies (revision TEXT PRIMARY KEY, body TEXT NOT NULL)",
    """CREATE TABLE outbox (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, payload TEXT NOT NULL)""",
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
)

# The tables stay, and the models read the older rows. But stackd 0.1 would lose the tasks in newer
# ones, so it must refuse them.
_TASKS = ()

# A frame's columns let it be found without reading its body. `damage.Repair` fills in the rest.
_INDEXED_FRAMES = (
    *(
        f"ALTER TABLE frames ADD COLUMN {column}"
        for column in (
            *("session TEXT", "parent TEXT", "kind TEXT", "status TEXT", "standing TEXT"),
            *("place INTEGER", "moved INTEGER"),
        )
    ),
    "UPDATE frames SET session = json_extract(body, '$.session') WHERE json_valid(body)",
    "CREATE INDEX frames_by_session ON frames (project, session, standing, place, moved, id)",
    "CREATE INDEX frames_by_parent ON frames (project, parent, standing, place, moved, id)",
)
# `content` is the whole row as JSON, and `name` what messages call it.
_DAMAGED = (
    """CREATE TABLE damaged (
        project INTEGER, session TEXT, seen INTEGER NOT NULL, name TEXT NOT NULL,
        content TEXT NOT NULL)""",
)

# Append only: a migration that has shipped is never edited.
MIGRATIONS: tuple[Sequence[str], ...] = (_FIRST, _TASKS, _INDEXED_FRAMES, _DAMAGED)


def version(db: sqlite3.Connection) -> int:
    """The database's schema version. One that this stackd does not know is refused."""
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    if found > len(MIGRATIONS):
        raise UserError(
            f"The database was written by a newer stackd (schema {found}; this one knows "
            f"{len(MIGRATIONS)}). Upgrade stackd."
        )
    return found


def migrate(db: sqlite3.Connection) -> None:
    """Bring the schema up to date. A migration that fails leaves the version before it."""
    done = version(db)
    for number, statements in enumerate(MIGRATIONS[done:], done + 1):
        with db:
            db.execute("BEGIN")
            for statement in statements:
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {number}")
