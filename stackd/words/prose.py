"""The closing sentences of a reply, without its code, quotations and markup."""

import re
import unicodedata
from typing import NamedTuple

# Only the end of a text is read, so the time that it takes does not grow with the text.
_WINDOW = 4000
_LONGEST_BLOCK = 200_000
_PROSE = 1200
_SENTENCES = 24
_FENCES = 60
_OPENING = 400

_FENCE = re.compile(r"^[ \t]{0,12}(?:```|~~~)[`~]{0,9}([^`\n]{0,40})$", re.MULTILINE)
# Some agents fence a whole summary, with their question to the user as its last paragraph.
_FENCED_LETTER = re.compile(r"\n\n[A-Z][A-Za-z ,']{1,80}\?\n```\Z")
_STYLE = re.compile(r"\x1b\[[0-9;]{0,20}m|</?(?:b|i|p|em|strong|br|li) ?/?>")
_MARKED = re.compile(r"[`\"“„«「/\]]|\?'")
_CODE = re.compile(r"`([^`\n]{1,300})`")
_QUOTED = re.compile(
    r'"([^"\n]{1,300})"|“([^“”\n]{1,300})”|„([^„“\n]{1,300})“|«([^«»\n]{1,300})»'
    r"|「([^「」\n]{1,300})」|(?<!\w)'([^'\n]{1,300}\?)'(?!\w)"
)
_LINK = re.compile(r"\]\([^()\s]{1,300}\)|https?://[^\s)]{0,300}[\w/]")
_ITEM = re.compile(r"(?:[-+•]|\d{1,2}[.)])\s|(?=[A-Da-d]\)\s)")
_BREAK = re.compile(
    r"(?<=[.!?؟।])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s(?![(\[][Yy](?:es)?/)"
    r"|(?<=[。！？])(?![)）])|(?<=[!?])(?=[\u3040-\u9fff])"
)
_LETTER = re.compile(r"[^\W\d_]")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]|[a-zß-ɏа-яё']{1,24}|[?？:]")
_ANY_WORD = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]|[\u0900-\u0963]+|[^\W\d_\u3040-\ud7af]+"
)
_WAS_QUOTED = re.compile(r"‹[^›]*›")
_JOINERS = str.maketrans("./-", "___")


class Sentence(NamedTuple):
    text: str
    item: bool
    """Whether it stands in a list or a table."""
    paragraph: int
    """How many paragraphs follow it."""
    heading: bool


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().replace("’", "'")


def tokens(folded: str) -> list[str]:
    """Words, or single characters in the scripts that put no space between words."""
    return _WORD.findall(folded)


def words(folded: str) -> list[str]:
    """As `tokens`, but in any script, with no marks, and with "code" for whatever was quoted."""
    return _ANY_WORD.findall(_WAS_QUOTED.sub("code", folded))


def opening(text: str) -> list[Sentence]:
    """The first sentences, last first."""
    return closing(text[:_OPENING])


def closing(text: str) -> list[Sentence]:
    """The last sentences, last first."""
    text = _ending(text).replace("\r\n", "\n").lstrip("\ufeff")
    found: list[Sentence] = []
    paragraph = 0
    for raw in reversed(_STYLE.sub("", _without_blocks(text)[-_PROSE:]).split("\n")):
        line = _without_markup(raw.strip())
        if not _LETTER.search(line):
            paragraph += bool(found) and found[-1].paragraph == paragraph
            continue
        marker = _ITEM.match(line)
        item = bool(marker) or line.startswith("|")
        for part in reversed(_BREAK.split(line[marker.end() :] if marker else line)):
            if _LETTER.search(part):
                found.append(Sentence(part.strip(), item, paragraph, raw.startswith("#")))
        if len(found) >= _SENTENCES:
            break
    return found[:_SENTENCES]


def _ending(text: str) -> str:
    """The end of the text, with a last block of code emptied if it would fill the window."""
    text = text[-_LONGEST_BLOCK:].rstrip()
    closes = text.rfind("```", -_WINDOW)
    opens = text.rfind("```", 0, max(closes - 2, 0))
    if opens >= 0 and closes - opens > _WINDOW / 2 and not text[closes + 3 : closes + 4].isalpha():
        text = f"{text[max(opens - _WINDOW, 0) : opens]}\n{text[closes + 3 :]}"
    return text[-_WINDOW:]


def _without_blocks(text: str) -> str:
    """Fences are paired from the end, since the start of a long text is not seen."""
    kept = []
    end, inside = len(text), False
    fences = list(_FENCE.finditer(text))[-_FENCES:]
    if _FENCED_LETTER.search(text[-200:]) and not any(f[1] for f in fences[-2:]):
        fences = fences[:-2]
    for fence in reversed(fences):
        # Only an opening fence names a language.
        opens = inside or bool(fence[1].strip())
        # A block that is never closed was cut short, and what follows it may be prose.
        if not inside:
            kept.append(text[fence.end() : end])
        end, inside = fence.start(), not opens
    kept.append(text[:end])
    return "\n".join(reversed(kept))


def _without_markup(line: str) -> str:
    if line.startswith(">") and line.rstrip('*_"”').endswith(("?", "？")) and "**" not in line:
        return ""
    if _MARKED.search(line):
        line = _QUOTED.sub(_as_quotation, _CODE.sub(_as_quotation, _LINK.sub("", line)))
    return ("- " + line[2:] if line.startswith("* ") else line).replace("*", "").lstrip("#> ")


def _as_quotation(match: re.Match[str]) -> str:
    """A quoted command keeps its words, since `git push` matters. A quoted sentence does not."""
    inner = match[match.lastindex or 0]
    if "?" in inner or "？" in inner or (match[0][0] != "`" and inner.count(" ") > 2):
        return "‹x›." if inner.endswith(".") else "‹x›"
    return "‹" + inner[:60].translate(_JOINERS) + "›"
