"""Building HTML in which any text that was not built here is escaped."""

from collections.abc import Iterable, Sequence
from html import escape

from stackd.text import plural, printable


class Html(str):
    """Markup that is safe as it is."""


Child = str | None | Iterable["Child"]


def join(*children: Child) -> Html:
    return Html("".join(map(_markup, children)))


def tag(name: str, classes: str = "", /, *children: Child, **attributes: object) -> Html:
    written = "".join(
        f' {key.replace("_", "-")}="{escape(printable(str(value)))}"'
        for key, value in {"class": classes or None, **attributes}.items()
        if value is not None
    )
    return Html(f"<{name}{written}>{join(*children)}</{name}>")


def prose(text: str) -> Html:
    """One of stackd's own sentences, in which commands stand between backticks."""
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return join(text)
    return join(tag("code", "", part) if place % 2 else part for place, part in enumerate(parts))


def some(items: Sequence[Html], shown: int, noun: str) -> Html:
    """The first few items, and the others a click away."""
    if len(items) <= shown + 2:
        return join(items)
    label = tag("summary", "", f"Show {plural(len(items) - shown, f'more {noun}')}")
    return join(items[:shown], tag("details", "more", label, items[shown:]))


def section(title: str, lead: str, *body: Child) -> Html:
    return tag("section", "", tag("h2", "", title), lead and tag("p", "lead", prose(lead)), body)


def _markup(child: Child) -> str:
    if isinstance(child, str):
        return child if isinstance(child, Html) else escape(printable(child), quote=False)
    return "" if child is None else join(*child)
