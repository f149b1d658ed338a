"""OpenCode 2's real TUI, in tmux."""

from stackd.host.scripted import call
from tests.support.host import wait_for


def test_the_tui_shows_continuations_outcomes_and_answers(make_host):
    host = make_host(version=2)
    push = call("stack_frame_push", title="Migrate", successCriteria="It is migrated")
    script = host.model.script([push, "The first part is in.", "Postgres or SQLite for this?"])

    def tmux(*args, **options):
        return host.execute("tmux", "-S", host.root / "tmux", *args, **options).stdout

    def see(text):
        wait_for(lambda: text in tmux("capture-pane", "-p"), text)

    def enter(text):
        tmux("send-keys", "-l", text)
        see(text)
        tmux("send-keys", "Enter")

    tmux("new-session", "-d", "-x", "120", "-y", "40", "opencode", "--standalone")
    try:
        see("main scripted")
        enter("Move the data")
        see("Needs you")
        see("Automatic continuation")
        enter("/stack status")
        see("Last decision")
        assert len(script.requests) == 3
    finally:
        tmux("kill-server", check=False)
