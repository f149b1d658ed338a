"""Codex, behind the interface that all hosts have."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from stackd.host.codex import doctor, install, rehearsal
from stackd.host.codex.driver import Exec
from stackd.host.headless import process
from stackd.host.interface import Driver, Host, Install, Results


class Codex(Host):
    name, title, program, package = "codex", "Codex", "codex", "@openai/codex"
    cannot = ("fold", "permit", "cost")

    def install(self, project: Path | None) -> list[str]:
        folder = _folder(project)
        install.add(folder)
        lines = [f"Added stackd to {install.HOOKS} and {install.CONFIG} in {folder}"]
        if project:
            lines += ["They work on this machine only, so leave them out of git.", doctor.TRUST]
        return [
            *lines,
            f"Codex skips hooks until you approve them. {doctor.APPROVE}",
            "Then give it a goal: stackd: Fix the tests --check 'pytest -q'",
        ]

    def uninstall(self, project: Path | None) -> list[str]:
        folder = _folder(project)
        removed = install.remove(folder)
        return [f"Removed stackd from {folder}" if removed else f"stackd is not in {folder}"]

    def installs(self, project: Path) -> list[Install]:
        return [Install(f, f != install.user_folder()) for f in doctor.installed(project)]

    def checkups(self) -> dict[str, Callable[[Path], Results]]:
        return {
            "host": partial(doctor.program, self),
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


def _folder(project: Path | None) -> Path:
    return project / ".codex" if project else install.user_folder()


HOST = Codex()
