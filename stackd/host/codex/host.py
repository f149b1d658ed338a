"""Codex, behind the interface that all hosts have."""

from collections.abc import Callable
from pathlib import Path

from stackd.errors import UserError
from stackd.host.codex import doctor, install, listing, rehearsal
from stackd.host.codex.driver import Exec
from stackd.host.headless import process
from stackd.host.interface import Driver, Host, Install, Results


class Codex(Host):
    name, title, program, package = "codex", "Codex", "codex", "@openai/codex"
    oldest = (((0, 177), package),)
    cannot = ("fold", "permit", "cost")
    settings = ("/.codex/config.toml",)

    def install(self, project: Path | None) -> list[str]:
        place = install.Place(project)
        place.write()
        lines = [f"Added stackd to hooks.json and config.toml in {place.folder}"]
        if project and place.shares_a_file:
            lines += ["Those lines work on this machine only, so do not commit them."]
        if project:
            lines += [doctor.TRUST]
        return [
            *lines,
            f"Codex skips hooks until you approve them. {doctor.APPROVE}",
            "Then give it a goal: stackd: Fix the tests --check 'pytest -q'",
        ]

    def uninstall(self, project: Path | None) -> list[str]:
        place = install.Place(project)
        removed, folder = place.remove(), place.folder
        return [f"Removed stackd from {folder}" if removed else f"stackd is not in {folder}"]

    def installs(self, project: Path) -> list[Install]:
        return [Install(place.folder, place.in_project) for place in install.places(project)]

    def warnings(self, project: Path) -> list[str]:
        """Codex's complaints about the user's own hooks: one bad hook drops the whole file."""
        try:
            shared = self.on_path and any(place.shared for place in install.places(project))
            return listing.ours(self.program, project)[1] if shared else []
        except UserError as error:
            return [str(error)]

    def checkups(self) -> dict[str, Callable[[Path], Results]]:
        return {
            "install": doctor.settings,
            "hooks": doctor.approval,
            "limits": doctor.limits,
        }

    def driver(self, project: Path, env: dict[str, str], note: Callable[[str], None]) -> Driver:
        driver = Exec(process.find(self)[0], env)
        note("Codex reports no cost, so the limit on cost does not hold.")
        return driver

    def rehearse(self, home: Path, model_url: str) -> dict[str, str]:
        rehearsal.prepare(home, model_url)
        return {}


HOST = Codex()
