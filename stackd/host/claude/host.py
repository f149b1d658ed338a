"""Claude Code, behind the interface that all hosts have."""

from collections.abc import Callable
from pathlib import Path

from stackd.errors import UserError
from stackd.host.claude import doctor, install, rehearsal, settings
from stackd.host.claude.driver import Print
from stackd.host.headless import process
from stackd.host.interface import Driver, Host, Install, Results


class ClaudeCode(Host):
    name, title, program, package = "claude", "Claude Code", "claude", "@anthropic-ai/claude-code"
    oldest = (((2, 1, 358), package),)
    cannot = ("fold", "permit", "cost")
    settings = ("/.claude/settings.local.json", "/.claude/commands/stack.md")

    def install(self, project: Path | None) -> list[str]:
        place = install.Place(project)
        place.write()
        lines = [
            f"Installed the hooks: {place.settings}",
            f"Installed the MCP server: {settings.state_file()}",
            f"Installed /stack: {place.command}",
        ]
        goal = "/stack Fix the tests --check 'pytest -q'"
        return [*lines, f"Restart Claude Code, then give it a goal: {goal}"]

    def uninstall(self, project: Path | None) -> list[str]:
        place = install.Place(project)
        if place.remove():
            return [f"Removed stackd from {place.folder} and {settings.state_file()}"]
        return [f"stackd is not installed in {place.folder}"]

    def installs(self, project: Path) -> list[Install]:
        return [Install(place.folder, bool(place.project)) for place in install.places(project)]

    def warnings(self, project: Path) -> list[str]:
        try:
            return [f"{text} {fix}" for text, fix in doctor.obstacles(project)]
        except UserError as error:
            return [str(error)]

    def checkups(self) -> dict[str, Callable[[Path], Results]]:
        return {
            "limits": doctor.limits,
            "hooks": doctor.hooks,
            "rivals": doctor.rivals,
        }

    def driver(self, project: Path, env: dict[str, str], note: Callable[[str], None]) -> Driver:
        program, _ = process.find(self)
        for text, fix in doctor.obstacles(project):
            raise UserError(f"{text} {fix}")
        places = install.places(project)
        if not places:
            fix = "Run `stackd install --host claude` first."
            raise UserError(f"stackd is not installed in Claude Code. {fix}")
        for place in places:
            if not place.current:
                place.write()
                note(f"Brought the install in {place.folder} up to date.")
        return Print(program, env)

    def rehearse(self, home: Path, model_url: str) -> dict[str, str]:
        return rehearsal.prepare(home, model_url)


HOST = ClaudeCode()
