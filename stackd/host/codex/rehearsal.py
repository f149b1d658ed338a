"""Settings with which Codex talks only to the scripted model."""

from pathlib import Path

CODE_MODEL = "gpt-6.3-astra"
"""As all of Codex's current models do, it calls its tools from JavaScript."""
PLAIN_MODEL = "scripted"

_CONFIG = """\
model = "{model}"
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "workspace-write"
# Otherwise the sandbox makes /tmp/.git while a command runs, which misleads other programs.
sandbox_workspace_write.exclude_slash_tmp = true
allow_login_shell = false
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.apps = false
features.plugins = false
features.daemon_auto_start = false
features.daemon_updates = false
features.shell_snapshot = false
skills.bundled.enabled = false
tools.update_plan.enabled = true

[model_providers.scripted]
name = "scripted"
base_url = "{url}"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


def prepare(home: Path, model_url: str, model: str = CODE_MODEL) -> None:
    (home / ".codex").mkdir(parents=True, exist_ok=True)
    (home / ".codex" / "config.toml").write_text(_CONFIG.format(model=model, url=model_url))
