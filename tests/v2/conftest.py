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
# Left alone, the host retries a rate limit for minutes, and waits seconds before any other retry.
NO_RETRIES = """export default {
  id: "no-retries",
  setup: (ctx) => ctx.session.hook("retry", (event) => {
    const unusable = event.error.type === "provider.invalid-output"
    event.decision = unusable ? { ...event.decision, delay: 10 } : { retry: false }
  }),
}"""
ADDS_A_VARIABLE = """export default {
  id: "variable",
  setup: (ctx) => ctx.shell.hook("create.before", ({ env }) => { env.ADDED = "1" }),
}"""


@pytest.fixture(scope="package")
def server():
    """One `opencode serve` for many tests, each of which has a session in a project of its own."""
    with Host(2, config={"permission": PERMISSION}, policy=POLICY) as host:
        (host.home / ".config/opencode/plugins/no-retries.js").write_text(NO_RETRIES)
        (host.home / ".config/opencode/plugins/variable.js").write_text(ADDS_A_VARIABLE)
        yield Server(host)


@pytest.fixture
def session(server):
    return server.session()
