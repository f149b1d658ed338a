import pytest

from tests.support.host import Host
from tests.support.server_v2 import Server

PERMISSION = {
    "bash": {"*": "allow", "rm *": "deny", "touch asked*": "ask"},
    "external_directory": "deny",
}
POLICY = """
[waiting]
rate_limit_resumes = 1
"""
# Left alone, the host retries a rate limit itself for minutes before the turn fails.
NO_RETRIES = """export default {
  id: "no-retries",
  setup: (ctx) => ctx.session.hook("retry", (event) => { event.decision = { retry: false } }),
}"""


@pytest.fixture(scope="session")
def server():
    """One `opencode serve` for many tests, each of which has a session in a project of its own."""
    with Host(2, config={"permission": PERMISSION}, policy=POLICY) as host:
        (host.home / ".config/opencode/plugins/no-retries.js").write_text(NO_RETRIES)
        yield Server(host)


@pytest.fixture
def session(server):
    return server.session()
