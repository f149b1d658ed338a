"""The agent's commands run only as the host's own shell permission allows.

Hosts judge the text that they are given as one command, so `echo hi && rm x` would pass as an
`echo`. It is split here, and whatever cannot be split with certainty is refused.
"""

import re
import shlex
from collections.abc import Iterable

from stackd.events.outbound import AskPermission
from stackd.redact import holds_secret
from stackd.session import guard
from stackd.session.event_context import EventContext
from stackd.tools.call import NeedsHost, Refused, event

MAX_COMMAND = 2000
_PIECE = re.compile(
    r"""(?P<end> && | \|\| | \|& | [;|\n] | &(?!>) )
      | (?P<unclear> \$[('"{\[] | << | &>>?+[\ \t]*+[^\s;|&]++[\ \t]++[^\s;|&] | [`(){}]
          | \\\n | (?<![^\s;|&])\# )
      | '[^']*' | (?P<quoted> "(?:[^"\\]|\\.)*" ) | \\. | [<>]&[\d-] | &> | >\| | [^'"\\]
      | (?P<open> . )""",
    re.VERBOSE | re.DOTALL,
)
_SUBSTITUTION = re.compile(r"`|\$[(\[]|\$\{(?!\w+\})")
_PLAIN_VARIABLE = re.compile(r"\$\{(\w+)\}")
_ASSIGNMENT = re.compile(r"\w+\+?=")
_BEFORE_PATH = re.compile(r"[<>][|&]?|=")
_HOME = re.compile(r"^\$HOME\b")
_KEYWORDS = {"if", "for", "while", "until", "case", "select", "function", "time", "coproc", "[["}


def require(ctx: EventContext, commands: Iterable[str]) -> None:
    """Return only if the host has allowed each of these for this very call."""
    wanted = [command for command in dict.fromkeys(commands) if command]
    if not wanted or ctx.permitted:
        return
    if "permit" in ctx.top.cannot:
        raise Refused(
            "This host cannot tell stackd whether its permissions and sandbox allow a command, so "
            "stackd runs none of yours. Call the tool without it, and run the command yourself."
        )
    if event(ctx).by == "user":
        raise Refused(
            "A frame's check needs the host's permission, so only the agent can start it."
        )
    if refusal := next(filter(None, (guard.refuse(ctx, command) for command in wanted)), None):
        raise Refused(refusal)
    parts = [part for command in wanted for part in split(command)]
    raise NeedsHost(
        AskPermission(
            ref=ctx.event.id,
            commands=list(dict.fromkeys(form for part in parts for form in _forms(part))),
            outside=list(dict.fromkeys(path for part in parts for path in _outside(part))),
        )
    )


def split(command: str) -> list[str]:
    if len(command) > MAX_COMMAND:
        raise Refused(f"A command may be {MAX_COMMAND} characters long. Put it in a script.")
    if holds_secret(command):
        raise Refused("The command holds a secret. Put that in a variable and write $NAME.")
    parts = [""]
    for piece in _PIECE.finditer(_PLAIN_VARIABLE.sub(r"$\1", command)):
        if piece["unclear"] or piece["open"] or _SUBSTITUTION.search(piece["quoted"] or ""):
            raise _too_complex()
        if piece["end"]:
            parts.append("")
        else:
            parts[-1] += piece[0]
    commands = [part.strip() for part in parts if part.strip()]
    if not commands:
        raise _too_complex()
    return commands


def _forms(part: str) -> list[str]:
    """The command as written and without quotes or assignments: `rm *` must match `X=1 "rm" y`."""
    try:
        words = shlex.split(part)
    except ValueError:
        raise _too_complex() from None
    start = next((i for i, w in enumerate(words) if w != "!" and not _ASSIGNMENT.match(w)), None)
    if start is None or words[start] in _KEYWORDS or re.search("[$<>*?]", words[start]):
        raise _too_complex()
    if start == 0 and part.split(maxsplit=1)[0] == words[0]:
        return [part]
    return [part, " ".join(words[start:])]


def _outside(part: str) -> list[str]:
    paths = (_HOME.sub("~", p) for word in shlex.split(part)[1:] for p in _BEFORE_PATH.split(word))
    return [
        path
        for path in paths
        if (path.startswith(("/", "~")) or ".." in path.split("/")) and path != "/dev/null"
    ]


def _too_complex() -> Refused:
    return Refused(
        "Permission cannot be asked for that command. Use plain commands joined by &&, ||, ; "
        "or |, with no substitution, subshell or loop, or put it in a script."
    )
