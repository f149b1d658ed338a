"""A scripted stand-in for the language model, for `stackd demo` and the tests."""

from stackd.host.scripted.replies import Call, Reply, bash, call, error, say, subagent, together
from stackd.host.scripted.request import Request
from stackd.host.scripted.server import ScriptedModel

__all__ = [
    "Call",
    "Reply",
    "Request",
    "ScriptedModel",
    "bash",
    "call",
    "error",
    "say",
    "subagent",
    "together",
]
