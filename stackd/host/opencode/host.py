"""OpenCode, behind the interface that all hosts have."""

import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from stackd import __version__
from stackd.client.launch import release
from stackd.errors import UserError
from stackd.host.headless import process
from stackd.host.interface import Driver, Host, Install, Results
from stackd.host.opencode import doctor, install, old_plugin, places, rehearsal
from stackd.host.opencode.v1 import OpenCode1
from stackd.host.opencode.v2 import OpenCode2


class OpenCode(Host):
    name, title, program, package = "opencode", "OpenCode", "opencode", "opencode-ai"
    oldest = (((1, 19), package), ((2, 2), "@opencode/cli"))
    settings = ("/opencode.json", "/opencode.jsonc", "/.opencode/*", "!/.opencode/stack/")

    def install(self, project: Path | None) -> list[str]:
        folder, *others = self._targets(project)
        # OpenCode 1 loads both, and an old copy could be the one that acts.
        for copy in install.copies(others):
            install.write(copy.folder)
        return [
            f"Installed the plugin: {install.write(folder)}",
            "Restart OpenCode, then give it a goal: /stack Fix the tests --check 'pytest -q'",
        ]

    def uninstall(self, project: Path | None) -> list[str]:
        folders = self._targets(project)
        removed = [f"Removed the plugin from {f}" for f in folders if install.remove(f)]
        return removed or [f"No plugin is in {folders[0]}"]

    def installs(self, project: Path) -> list[Install]:
        found = install.copies(self._loaded(project))
        return [Install(c.folder, c.folder == places.project_folder(project)) for c in found]

    def warnings(self, project: Path) -> list[str]:
        folders = self._loaded(project)
        obstacles = [f"{text} {fix}" for text, fix in doctor.obstacles(project, folders)]
        return [*old_plugin.find(project, folders), *obstacles]

    def checkups(self) -> dict[str, Callable[[Path], Results]]:
        return {
            "plugin": lambda project: doctor.plugin(project, self._loaded(project)),
            "rivals": lambda project: doctor.rivals(project, self._loaded(project)),
        }

    def driver(self, project: Path, env: dict[str, str], note: Callable[[str], None]) -> Driver:
        program, version = process.find(self)
        folders = self._loaded(project)
        for text, fix in doctor.obstacles(project, folders):
            raise UserError(f"{text} {fix}")
        copies = install.copies(folders)
        if not copies:
            raise UserError("stackd is not installed in OpenCode. Run `stackd install` first.")
        for copy in copies:
            if not copy.current and release(copy.version) <= release(__version__):
                install.write(copy.folder)
                note(f"Updated the plugin in {copy.folder} from {copy.version} to {__version__}.")
        return (OpenCode1 if version < (2,) else OpenCode2)(program, env)

    def rehearse(self, home: Path, model_url: str) -> dict[str, str]:
        config = {"OPENCODE_CONFIG_CONTENT": json.dumps(rehearsal.config(model_url))}
        return rehearsal.offline(home) | config

    def _targets(self, project: Path | None) -> list[Path]:
        """The folders of one project's install, or of the user's. A new one goes in the first."""
        return [places.project_folder(project)] if project else self._user_folders()

    def _loaded(self, project: Path) -> list[Path]:
        """The config folders that OpenCode reads in this project."""
        own = [] if places.ignores_projects() else [places.project_folder(project)]
        return [*self._user_folders(), *own]

    def _user_folders(self) -> list[Path]:
        return places.user_folders(lambda: self._is_version_1)

    @cached_property
    def _is_version_1(self) -> bool:
        try:
            return process.find(self)[1] < (2,)
        except UserError:
            return False


HOST = OpenCode()
