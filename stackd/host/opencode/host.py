"""OpenCode, behind the interface that all hosts have."""

import json
from collections.abc import Callable
from pathlib import Path

from stackd import __version__
from stackd.client.launch import release
from stackd.errors import UserError
from stackd.host.headless import process
from stackd.host.interface import Driver, Host, Install, Results
from stackd.host.opencode import doctor, install, old_plugin, rehearsal
from stackd.host.opencode.v1 import OpenCode1
from stackd.host.opencode.v2 import OpenCode2


class OpenCode(Host):
    name, title, program, package = "opencode", "OpenCode", "opencode", "opencode-ai"
    oldest = (((1, 19), package), ((2, 2), "@opencode/cli"))
    settings = ("/opencode.json", "/opencode.jsonc", "/.opencode/*", "!/.opencode/stack/")

    def install(self, project: Path | None) -> list[str]:
        lines = [f"Installed the plugin: {install.write(_folder(project))}"]
        if project:
            lines += [
                "It works on this machine only, so leave .opencode/plugins/stackd* out of git."
            ]
        return [
            *lines,
            "Restart OpenCode, then give it a goal: /stack Fix the tests --check 'pytest -q'",
        ]

    def uninstall(self, project: Path | None) -> list[str]:
        folder = _folder(project)
        removed = install.remove(folder)
        return [f"Removed the plugin from {folder}" if removed else f"No plugin is in {folder}"]

    def installs(self, project: Path) -> list[Install]:
        folders = (copy.folder for copy in install.copies(project))
        return [Install(folder, folder != install.user_folder()) for folder in folders]

    def warnings(self, project: Path) -> list[str]:
        return old_plugin.find(project)

    def checkups(self) -> dict[str, Callable[[Path], Results]]:
        return {"plugin": doctor.plugin, "rivals": doctor.rivals}

    def driver(self, project: Path, env: dict[str, str], note: Callable[[str], None]) -> Driver:
        program, version = process.find(self)
        copies = install.copies(project)
        if not copies:
            raise UserError("stackd is not installed in OpenCode. Run `stackd install` first.")
        for copy in copies:
            if release(copy.version) < release(__version__):
                install.write(copy.folder)
                note(f"Updated the plugin in {copy.folder} from {copy.version} to {__version__}.")
        return (OpenCode1 if version < (2,) else OpenCode2)(program, env)

    def rehearse(self, home: Path, model_url: str) -> dict[str, str]:
        config = {"OPENCODE_CONFIG_CONTENT": json.dumps(rehearsal.config(model_url))}
        return rehearsal.offline(home) | config


def _folder(project: Path | None) -> Path:
    return install.project_folder(project) if project else install.user_folder()


HOST = OpenCode()
