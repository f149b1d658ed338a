"""Warning about each problem once in each session."""

from stackd.events.outbound import Notice

_KEPT = 2000


class Warnings:
    def __init__(self) -> None:
        self._said: dict[tuple[str, ...], list[str]] = {}

    def not_yet_given(self, project: str, session: str, problems: list[str]) -> list[Notice]:
        """Takes all current problems. One that goes away and comes back is warned about again."""
        return self._compare((project, session), problems)

    def once(self, project: str, session: str, problem: str) -> list[Notice]:
        return self._compare((project, session, problem), [problem])

    def _compare(self, key: tuple[str, ...], problems: list[str]) -> list[Notice]:
        said = self._said.pop(key, [])
        if problems:
            self._said[key] = problems
            if len(self._said) > _KEPT:
                del self._said[next(iter(self._said))]
        return [Notice(level="warning", text=text) for text in problems if text not in said]
