"""The daemon's log: lines for the journal under systemd, and a rotating file elsewhere."""

import logging
import os
import sys
from logging.handlers import RotatingFileHandler

from stackd import paths
from stackd.redact import redact
from stackd.text import printable

_PRIORITIES = {logging.CRITICAL: 2, logging.ERROR: 3, logging.WARNING: 4}


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(redact(super().format(record)))


class _Journal(_Redacting):
    def format(self, record: logging.LogRecord) -> str:
        priority = _PRIORITIES.get(record.levelno, 6)
        return "\n".join(f"<{priority}>{line}" for line in super().format(record).splitlines())


def set_up() -> None:
    handlers: list[logging.Handler] = []
    stderr = os.fstat(2)
    if os.environ.get("JOURNAL_STREAM") == f"{stderr.st_dev}:{stderr.st_ino}":
        handlers.append(logging.StreamHandler())
        formatter: logging.Formatter = _Journal()
    else:
        file = paths.state_dir() / "stackd.log"
        handlers.append(RotatingFileHandler(file, maxBytes=2**20, backupCount=2, encoding="utf-8"))
        if sys.stderr.isatty():
            handlers.append(logging.StreamHandler())
        formatter = _Redacting("%(asctime)s %(levelname)s %(message)s")
    for handler in handlers:
        handler.setFormatter(formatter)
    # Logging's own complaint about a full disk would print the line unredacted.
    logging.raiseExceptions = False
    logging.basicConfig(level=logging.INFO, handlers=handlers, force=True)
