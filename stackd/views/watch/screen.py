"""Fitting the sessions into a terminal."""

from collections import Counter
from collections.abc import Sequence

from rich.text import Text

from stackd.plans.overview import Overview
from stackd.text import one_line, plural
from stackd.views import wording
from stackd.views.watch import card, plan_card
from stackd.views.watch.board import Card

_KEYS = "↑↓ scroll · q quit"
_EMPTY = 'No sessions yet. Start your agent, or try `stackd run "TASK"`.'
_FULL_CARD = 30


def draw(
    cards: list[Card],
    trouble: str,
    width: int,
    height: int | None,
    first: int = 0,
    plans: Sequence[Overview] = (),
) -> Text:
    """The cards from `first` on. With no height it is a snapshot, in which all are in full."""
    lines = [card.spread(_totals(cards), Text(_KEYS if height else "", "dim"), width)]
    if trouble:
        lines.append(Text(one_line(trouble, 400), "yellow"))
    room = _FULL_CARD if height is None else height // (2 if cards else 1) - 2
    for plan in plans[: max(1, room // 4)]:
        lines += [Text(), *plan_card.draw(plan, width, max(3, room // len(plans)))]
    if not cards:
        lines += [] if plans else [Text(), Text(_EMPTY)]
    elif height is None:
        lines += [line for each in cards for line in (Text(), *card.draw(each, width, _FULL_CARD))]
    else:
        lines.append(Text(f"↑ {plural(first, 'more session')}" if first else "", "dim"))
        lines += _fit(cards[first:], width, height - len(lines))
    for line in lines:
        line.truncate(width, overflow="ellipsis")
        line.rstrip()
    return Text("\n", no_wrap=True).join(lines[:height])


def _fit(cards: list[Card], width: int, height: int) -> list[Text]:
    """Each card takes what it can use, and leaves a few lines for those after it."""
    lines: list[Text] = []
    for place, each in enumerate(cards):
        room, later = height - len(lines), len(cards) - place - 1
        if room <= 1 and later and lines:
            return [*lines, Text(f"↓ {plural(later + 1, 'more session')}", "dim")]
        kept = min(3 * later, max(1, height // 3))
        drawn = card.draw(each, width, max(1, room - kept))
        lines += drawn
        if later and len(drawn) > 1 and room - len(drawn) > min(later, 2):
            lines.append(Text())
    return lines


def _totals(cards: list[Card]) -> Text:
    found = Counter[str](each.summary.state for each in cards)
    counts = [
        Text(f"{found[state]} {label.lower()}", card.COLOURS.get(state, "dim"))
        for state, label in wording.STATES.items()
        if found[state]
    ]
    return Text.assemble(("stackd", "bold"), "  ", Text(" · ").join(counts))
