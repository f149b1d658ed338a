"""What `stackd replay` prints."""

from collections.abc import Iterable, Iterator

from stackd.errors import UserError
from stackd.events.outbound import Decision
from stackd.lab import wording
from stackd.lab.player import Variant, play
from stackd.lab.recordings.recording import Recording
from stackd.text import one_line, plural


class Replay:
    def __init__(self, recordings: Iterable[Recording], sessions: set[str] | None) -> None:
        self._recordings, self._sessions = recordings, sessions
        self._events = 0
        self._heading = ""

    def as_json(self, variant: Variant) -> Iterator[str]:
        for (decided,) in self._decided([variant]):
            yield from (decision.model_dump_json() for decision in decided)

    def listing(self, variant: Variant) -> Iterator[str]:
        total = 0
        for (decided,) in self._decided([variant]):
            total += len(decided)
            yield from self._lines(decided, " ")
        yield f"{plural(total, 'decision')} from {plural(self._events, 'event')}."

    def changes(self, before: Variant, after: Variant) -> Iterator[str]:
        total = lost = gained = 0
        for old, new in self._decided([before, after]):
            gone, added = _not_among(old, new), _not_among(new, old)
            total, lost, gained = total + len(old), lost + len(gone), gained + len(added)
            yield from self._lines(gone, "-")
            yield from self._lines(added, "+")
        if lost or gained:
            yield f"Of {plural(total, 'decision')}, {lost:,} would go (-) and {gained:,} come (+)."
        else:
            yield f"No decision would change ({total:,} from {plural(self._events, 'event')})."

    def _decided(self, variants: list[Variant]) -> Iterator[list[list[Decision]]]:
        wanted = self._sessions
        for recording in self._recordings:
            for event, decided in play(recording, variants):
                self._events += wanted is None or event.session in wanted
                if any(decided):
                    yield [
                        [d for d in ds if wanted is None or d.session in wanted] for ds in decided
                    ]
        if wanted and not self._events:
            raise UserError(f"No event is of the session {one_line(min(wanted))}.")

    def _lines(self, decided: list[Decision], mark: str) -> Iterator[str]:
        for decision in decided:
            if decision.session != self._heading:
                self._heading = decision.session
                yield one_line(decision.session, 200)
            yield wording.line(decision, mark)


def _not_among(these: list[Decision], those: list[Decision]) -> list[Decision]:
    others = {(d.session, wording.verdict(d), d.outcome) for d in those}
    return [d for d in these if (d.session, wording.verdict(d), d.outcome) not in others]
