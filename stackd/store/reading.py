"""Opening the database to read it. It imports little, because `stackd status` must be quick."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from stackd import paths
from stackd.errors import UserError
from stackd.store import schema


@contextmanager
def snapshot(path: Path | None = None) -> Iterator[sqlite3.Connection]:
    """One consistent view of the database, with or without a daemon. No file is created."""
    path = path or paths.database()
    try:
        with closing(_connect(path)) as sql:
            sql.execute("BEGIN")
            yield sql
    except sqlite3.Error as error:
        raise UserError(f"Cannot read {path}: {error}") from error


def decode(data: bytes) -> str | bytes:
    """A connection's `text_factory`. sqlite3's own fails the whole query for one bad row."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


def _connect(path: Path) -> sqlite3.Connection:
    if path.exists():
        # With no write-ahead log there is no writer, and `mode=ro` would leave a log behind.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        sql = sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True, isolation_level=None)
        sql.text_factory = decode
        # Migrations have only added to the tables, so none is needed to read them.
        if schema.version(sql):
            return sql
        sql.close()
    sql = sqlite3.connect(":memory:", isolation_level=None)
    schema.migrate(sql)
    return sql
