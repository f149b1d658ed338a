"""Opening the database for writing, and its transactions."""

import logging
import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stackd import paths
from stackd.errors import UserError
from stackd.store import damage, reading, schema

log = logging.getLogger(__name__)

_PRAGMAS = (
    # A session's row is rewritten at each event, and mostly fits in one page of this size.
    "page_size = 8192",
    "auto_vacuum = INCREMENTAL",
    "journal_mode = WAL",
    # A commit survives the death of the process. A power cut may lose the last few, and no more.
    "synchronous = NORMAL",
    # On macOS a plain fsync leaves the data in the drive's cache, where a power cut loses it.
    "fullfsync = ON",
    "checkpoint_fullfsync = ON",
    "journal_size_limit = 8388608",
    # What is forgotten is overwritten.
    "secure_delete = ON",
    # The system caches the file too, so a larger cache here would only take memory.
    "cache_size = -512",
    "temp_store = MEMORY",
)


def is_corrupt(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Database:
    """The one writer. The daemon's lock keeps others out."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.set_aside: Path | None = None
        paths.private_dir(path.parent)
        try:
            self._open()
        except sqlite3.Error as error:
            if not is_corrupt(error):
                raise UserError(f"Cannot open {path}: {error}") from error
            self.start_afresh()

    def _open(self) -> None:
        if not self.path.exists():
            os.close(os.open(self.path, os.O_CREAT, 0o600))
        self.sql = sqlite3.connect(self.path, isolation_level=None, timeout=1)
        self.sql.text_factory = reading.decode
        schema.version(self.sql)  # Before a pragma writes to a file that is not ours to change.
        for pragma in _PRAGMAS:
            self.sql.execute(f"PRAGMA {pragma}")
        schema.migrate(self.sql)

    def start_afresh(self) -> None:
        """Keep a corrupt database under another name, and go on with an empty one."""
        self.set_aside = self.path.with_name(f"{self.path.name}.corrupt-{time.time_ns()}")
        # Moved while still open, because closing would merge and delete the write-ahead log.
        for suffix in ("-wal", "-shm", ""):
            part = Path(f"{self.path}{suffix}")
            if part.exists():
                part.rename(f"{self.set_aside}{suffix}")
        self.sql.close()
        log.error("The database was corrupt, and is kept as %s", self.set_aside)
        self._open()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.sql.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.sql.execute("COMMIT")
        finally:
            if self.sql.in_transaction:
                self.sql.execute("ROLLBACK")

    @contextmanager
    def trial(self) -> Iterator[None]:
        """A transaction that is always rolled back."""
        self.sql.execute("BEGIN")
        try:
            yield
        finally:
            if self.sql.in_transaction:
                self.sql.execute("ROLLBACK")

    def setting(self, key: str, pattern: str = ".*") -> str | None:
        """A value that does not match the pattern is damaged, and is moved aside."""
        row = self.sql.execute("SELECT value FROM settings WHERE key = ?", (key,)).fetchone()
        if row is None or (isinstance(row[0], str) and re.fullmatch(pattern, row[0])):
            return row[0] if row else None
        log.error("%s", damage.keep_aside(self.sql, "settings", {"key": key, "value": row[0]}))
        self.sql.execute("DELETE FROM settings WHERE key = ?", (key,))
        return None

    def set_setting(self, key: str, value: str) -> None:
        self.sql.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, value))

    def close(self) -> None:
        self.sql.close()
