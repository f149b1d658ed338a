"""Finding a tool call that a model wrote out as text, so that the host never ran it."""

import re
from itertools import islice

from stackd.words import closing, spoken

_TOOLS = (
    r"(?:bash|shell|read|write|edit|multiedit|patch|apply_patch|glob|grep|list|ls|task|webfetch"
    r"|todo_?(?:write|read)|stack_\w+|(?:read|write|edit|create)_(?:to_)?file|str_replace\w*"
    r"|(?:run|execute)_\w*(?:command|bash|cmd))"
)
# Markup that only a chat template uses, with enough after it to tell it from a mention.
_MARKUP = re.compile(
    r"<(?:\w+:)?(?:tool_calls?|tool_use|tool_code|function_calls?)>\s*"
    r"(?:[{\[<]|[\w.]+(?:[(\n]| ?[<{])|\Z)"
    r"|<function[= ][^<>\n]{1,80}>\s*(?:[{<]|\Z)|<function=[\w.]+\s*[{(]"
    r"|<(?:\w+:|｜DSML｜)?invoke name=|\[TOOL_(?:CALLS|REQUEST)\]\s*(?:[\[{]|\w+[\[{])"
    r"|to=(?:functions|container|repo_browser)\.\w+[^\n{]{0,60}\s*(?:\{|\Z)"
    r"|<[|｜](?:tool[_▁]calls?[_▁](?:section_)?begin|tool_call(?:_start)?|python_tag)[|｜]>"
    rf"|<{_TOOLS}>\s*<(?:path|file_?[pP]ath|command|pattern)>"
)
_CLOSING_TAG = (
    r"</(?:\w+:|｜DSML｜)?(?:tool_calls?|tool_use|function_calls?|function|invoke)>"
    r"|<[|｜](?:tool[_▁]calls?[_▁](?:section_)?end|call)[|｜]>"
)
_CLOSES = re.compile(_CLOSING_TAG)
_ENDS_CLOSED = re.compile(rf"(?:^|[>}}\]])\s*(?:{_CLOSING_TAG})\Z", re.MULTILINE)
_ARGUMENTS = r'"(?:arguments|parameters|args|input|params|tool_input|action_input)"\s*:\s*["{]'
_NAME = r'"(?:name|tool|tool_name|function|action|recipient_name)"\s*:\s*"([\w.:-]+)"'
_JSON = re.compile(
    r'\{\s*(?:"(?:type|id)"\s*:\s*"[^"]{0,60}"\s*,\s*){0,2}'
    rf"(?:{_NAME}\s*,\s*{_ARGUMENTS}|{_ARGUMENTS}.{{0,400}}?\}}\s*,\s*{_NAME})",
    re.DOTALL,
)
_FUNCTION = re.compile(
    rf"(?:^|(?<=[.:] ))(?:\[|print\()?(?:functions\.|default_api\.)?"
    rf"({_TOOLS})\(\s*(?:\w+\s*[=:]|\{{)",
    re.MULTILINE | re.IGNORECASE,
)
_LAST_ARGUMENT = re.compile(r"""(?:["'`\d}\]]|[Tt]rue|[Ff]alse),?\s*\)[)\];]?\Z""")
_TOOL = re.compile(rf"(?:functions\.)?{_TOOLS}", re.IGNORECASE)
_PROSE = re.compile(r"[^\W\d_]")
_MATCHES_TRIED = 8


def written_out(text: str) -> str | None:
    """The call that the reply is or ends with."""
    if text.endswith("```"):
        lead, _, block = text[:-3].rpartition("```")
        code = re.sub(r"^[\w-]*\s", "", block).strip()
        # A call in a block of code may be an example, so the words before it decide.
        if (found := _find(code)) and not _has_words(code[: found.start()]):
            return code if _is_announced(lead, found) else None
    found = _find(text)
    if found and (found.re is _MARKUP or _is_announced(text[: found.start()], found)):
        return text[found.start() :]
    # The start of a very long call is not seen.
    ends = _ENDS_CLOSED.search(text[-100:])
    return ends[0] if ends else None


def _find(text: str) -> re.Match[str] | None:
    """The start of a call that is outside quoted code, and that no prose follows."""
    for pattern in (_MARKUP, _JSON, _FUNCTION):
        for found in islice(pattern.finditer(text), _MATCHES_TRIED):
            before = text[: found.start()]
            quoted = before.count("```") % 2 or before.rpartition("\n")[2].count("`") % 2
            if not quoted and _runs_to_the_end(text[found.start() :], pattern):
                return found
    return None


def _runs_to_the_end(call: str, pattern: re.Pattern[str]) -> bool:
    """Whether the text ends where the call does, or is cut off inside it."""
    if pattern is _FUNCTION:
        return bool(_LAST_ARGUMENT.search(spoken.without_tokens(call[-100:])))
    if call.rstrip("`\n").endswith((">", "}", "]")):
        return True
    if _CLOSES.search(call):
        return False
    return call.count("{") > call.count("}") or (pattern is _MARKUP and "}" not in call)


def _has_words(text: str) -> bool:
    """Whether the text holds prose. JSON keys, as in `{"tool_calls": [`, do not count."""
    return bool(_PROSE.search(re.sub(r'"[^"\n]*"', "", text)))


def _is_announced(lead: str, found: re.Match[str]) -> bool:
    """Whether the words before a call announce it, as opposed to showing it in a report."""
    lines = closing.read(lead) if _has_words(lead) else []
    if not lines or lines[0].cues & {"next", "intent"}:
        return True
    own = found.re is not _MARKUP and _TOOL.fullmatch(found[found.lastindex or 0])
    return bool(own) and not any("done" in line.cues for line in lines)
