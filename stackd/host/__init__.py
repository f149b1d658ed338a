"""The hosts that stackd supervises. Each is a package here, behind `interface.Host`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stackd.host.interface import Host

DEFAULT = "opencode"
NAMES = (DEFAULT, "claude", "codex")


def named(name: str) -> "Host":
    host: Host = import_module(f"{__name__}.{name}.host").HOST
    return host
