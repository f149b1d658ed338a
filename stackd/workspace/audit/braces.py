"""Just enough reading of JavaScript, Go and Rust to find where a block begins and ends."""

import re

_COMMENT = r"//[^\n]*|/\*.*?\*/"
_QUOTED = r'"(?:[^"\\\n]|\\.)*"'
_CHARACTER = r"'(?:[^'\\\n]|\\.[^'\n]{0,8})'"
_LITERALS = {
    "rs": rf'{_COMMENT}|\bb?r(#*)".*?"\1|"(?:[^"\\]|\\.)*"|{_CHARACTER}',
    "go": rf"{_COMMENT}|{_QUOTED}|`[^`]*`|{_CHARACTER}",
    "js": rf"{_COMMENT}|{_QUOTED}|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`"
    r"|(?:(?<=[(,=:\[!])|(?<=[(,=:&|] ))/(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/",
}
_BRACKET = re.compile(r"[(\[{}\])]")


def language(path: str) -> str | None:
    suffix = path.rpartition(".")[2]
    return (
        "js" if re.fullmatch(r"[cm]?[jt]sx?", suffix) else suffix if suffix in _LITERALS else None
    )


def mask(text: str, language: str) -> str:
    """The text at the same length, with comments as spaces and each literal as a run of `"`."""

    def blank(found: re.Match[str]) -> str:
        return re.sub(r".", " ", found[0]) if found[0][:2] in ("//", "/*") else '"' * len(found[0])

    return re.sub(_LITERALS[language], blank, text, flags=re.DOTALL)


def closing(masked: str, opening: int) -> int:
    """The place after the bracket that closes the one at `opening`."""
    depth = 0
    for bracket in _BRACKET.finditer(masked, opening):
        depth += 1 if bracket[0] in "([{" else -1
        if not depth:
            return bracket.end()
    return len(masked)


def item_end(masked: str, start: int) -> int:
    """The end of the item that begins at `start`: its block's last brace, or its semicolon."""
    while found := re.compile(r"[;{(\[]").search(masked, start):
        if found[0] == ";":
            return found.end()
        start = closing(masked, found.start())
        if found[0] == "{":
            return start
    return len(masked)
