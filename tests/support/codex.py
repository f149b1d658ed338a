"""Approving hooks as a user of Codex does, and seeing what they have brought."""

import json
import sqlite3
from contextlib import closing

from stackd.host.codex import listing

# Of the user's install, by the end of each key. They are the same in every home.
_hashes = {}


def approve(host):
    """Trust the hooks of a fresh install for the user, as Codex's window would."""
    if not _hashes:
        hooks, _ = listing.ours("codex", host.project, env=host.env)
        _hashes.update({hook.key.partition("hooks.json")[2]: hook.hash for hook in hooks})
    file = host.home / ".codex" / "hooks.json"
    trust(host, {f"{file}{key}": digest for key, digest in _hashes.items()})


def trust(host, hashes):
    with (host.home / ".codex" / "config.toml").open("a") as config:
        for key, digest in hashes.items():
            config.write(f'\n[hooks.state."{key}"]\ntrusted_hash = "{digest}"\n')


def events(host, kind):
    """What the daemon has heard, each with its `session`."""
    query = "SELECT session, body FROM events WHERE type = ? ORDER BY seq"
    with closing(sqlite3.connect(host.database)) as database:
        return [{"session": s, **json.loads(body)} for s, body in database.execute(query, [kind])]
