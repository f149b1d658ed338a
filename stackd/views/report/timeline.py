"""The charts' time axis. Long silences are drawn short, or a night away would hide the work."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from stackd.views import wording
from stackd.views.report.markup import Html, join, tag

_SILENCE_MS = 10 * 60_000
# Each silence takes this share of the work's width, and all of them together the second at most.
_SHARE, _ALL_SHARES = 0.03, 0.25
THINNEST = 0.3
_TICKS = (0, 25, 50, 75, 100)


class Timeline:
    def __init__(self, times: Iterable[int]) -> None:
        self._times = sorted(set(times))
        self.start, self.end = self._times[0], self._times[-1]
        gaps = [later - earlier for earlier, later in pairwise(self._times)]
        self._silences = [(a, b) for a, b in pairwise(self._times) if b - a > _SILENCE_MS]
        self._worked = [0, *accumulate(gap if gap <= _SILENCE_MS else 0 for gap in gaps)]
        short = (self._worked[-1] or 1) * min(_SHARE, _ALL_SHARES / (len(self._silences) or 1))
        drawn = [0, *accumulate(gap if gap <= _SILENCE_MS else short for gap in gaps)]
        self._places = [100 * each / (drawn[-1] or 1) for each in drawn]

    @property
    def has_silences(self) -> bool:
        return bool(self._silences)

    def place(self, at: int) -> float:
        """From 0 to 100."""
        return _interpolate(self._times, self._places, at)

    def worked(self, start: int, end: int) -> float:
        """The milliseconds between two times, without the silences."""
        before, after = (_interpolate(self._times, self._worked, at) for at in (start, end))
        return after - before

    def axis(self) -> Html:
        length = self.end - self.start
        form = "%a %H:%M" if length > 86_400_000 else "%H:%M" if length > 600_000 else "%H:%M:%S"
        times = (round(_interpolate(self._places, self._times, place)) for place in _TICKS)
        return tag("div", "axis", (tag("span", "", wording.clock(at, form)) for at in times))

    def backdrop(self) -> Html:
        """Grid lines, for the back of a chart."""
        return join(tag("line", "grid", x1=f"{x}%", x2=f"{x}%", y2="100%") for x in _TICKS)

    def veils(self) -> Html:
        """The silences, for the front of a chart."""
        return join(
            tag(
                "rect",
                "silence",
                tag("title", "", f"{wording.duration(end - start)} without events"),
                height="100%",
                **self.extent(start, end),
            )
            for start, end in self._silences
        )

    def extent(self, start: int, end: int) -> dict[str, str]:
        """`x` and `width`, never so thin that nothing shows."""
        width = max(self.place(end) - self.place(start), THINNEST)
        return {"x": f"{min(self.place(start), 100 - width):.2f}%", "width": f"{width:.2f}%"}


def _interpolate(xs: Sequence[float], ys: Sequence[float], x: float) -> float:
    after = bisect_right(xs, x)
    if after in (0, len(xs)):
        return ys[0] if after == 0 else ys[-1]
    share = (x - xs[after - 1]) / (xs[after] - xs[after - 1])
    return ys[after - 1] + share * (ys[after] - ys[after - 1])
