"""A sweep as a table and a plot."""

import math
from collections.abc import Iterator

from stackd.lab.tuning.proposal import side
from stackd.lab.tuning.sweep import Sweep
from stackd.lab.tuning.tally import Tally

_BAR = 24


def figures(key: str, tally: Tally) -> dict[str, float | None]:
    """The table's columns for one value of the key. The first two are its cost and its gain."""
    actions = tally.actions
    if side(key) == "push":
        return {"good_pushed": tally.good_pushed, "pushes": actions["push"]}
    if side(key) == "pop":
        row: dict[str, float | None] = {"good_flagged": tally.good_flagged}
        if tally.stuck:
            row |= {"stuck_caught": tally.caught, "steps_late": tally.late}
        if tally.moving:
            row["moving_flagged"] = tally.moving_flagged
        return row | {"pops": actions["pop"]}
    return {
        "stops": actions["stop"],
        "continues": actions["continue"],
        "asks": actions["ask"],
        "pushes": actions["push"],
        "pops": actions["pop"],
    }


def drawn(sweep: Sweep) -> Iterator[str]:
    rows = {
        f"{str(value).lower()}{' *' if value == sweep.current else '  '}": figures(sweep.key, tally)
        for value, tally in sweep.results.items()
    }
    columns = list(next(iter(rows.values())))
    titles = [name.replace("_", " ") for name in columns]
    width = max(7, *map(len, rows))
    yield sweep.key
    yield "  ".join([f"  {'value  ':>{width}}", *titles])
    for label, row in rows.items():
        cells = (f"{_number(row[name]):>{len(name)}}" for name in columns)
        yield "  ".join([f"  {label:>{width}}", *cells])
    yield ""
    yield f"  {'':>{width}}  {titles[0]:>{_BAR}}│{titles[1]}"
    costs, gains = (_bars([row[name] or 0 for row in rows.values()]) for name in columns[:2])
    for label, cost, gain in zip(rows, costs, gains, strict=True):
        yield f"  {label:>{width}}  {'░' * cost:>{_BAR}}│{'█' * gain}"
    yield ""


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.10g}"


def _bars(values: list[float]) -> list[int]:
    return [math.ceil(_BAR * value / (max(values) or 1)) for value in values]
