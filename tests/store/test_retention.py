from stackd import paths
from stackd.service import forgetting, supervisor
from stackd.store.history import History
from tests.support.supervisor import write

DAY = 86_400_000


def work(local, session, word):
    local.begin_work(session)
    local.send("user.message", session, message="m", text=f"Continue with {word}")
    local.push(word, session)
    local.stop(session)


def on_disk(local):
    files = [*paths.state_dir().rglob("*"), *local.project.rglob("*")]
    return b"".join(file.read_bytes() for file in files if file.is_file())


def sessions(local):
    return {row.id for row in History(local.sql).sessions()}


def prune(local):
    local.supervisor.policies.rescan()
    while forgetting.prune(local.supervisor):
        pass


def test_forgetting_a_session_leaves_no_trace_of_it_or_its_subagents(local):
    work(local, "s1", "aardvark")
    local.send("session.opened", "child", parent="s1", title="subagent for aardvark")
    work(local, "s10", "zebra")
    assert b"aardvark" in on_disk(local)
    assert forgetting.forget(local.supervisor, local.path, "s1") == 2
    assert b"aardvark" not in on_disk(local)
    assert sessions(local) == {"s10"}
    assert "zebra" in local.stop("s10").order.text


def test_a_forgotten_project_does_not_come_back_from_its_mirror(local):
    work(local, "s1", "aardvark")
    local.begin_work("kept", project="other")
    assert forgetting.forget(local.supervisor, local.path, None) == 1
    assert b"aardvark" not in on_disk(local)
    assert History(local.sql).projects() == ["other"]
    work(local, "s1", "zebra")
    assert b"aardvark" not in on_disk(local)
    assert "zebra" in (paths.mirror_dir(local.project) / "state.json").read_text()


def test_idle_sessions_go_by_the_daemons_clock_and_a_pause_stays(local, monkeypatch):
    long_ago = supervisor.now_ms() - 31 * DAY
    with monkeypatch.context() as patch:
        patch.setattr(supervisor, "now_ms", lambda: long_ago)
        for number in range(7):
            work(local, f"old{number}", "aardvark")
        work(local, "resumed", "zebra")
        local.begin_work("gone", project="abandoned")
        local.send("steered", "*", action="pause", project="paused")
        local.send("steered", "*", action="pause")
    local.send("model.finished", "resumed", at=1)
    prune(local)
    assert sessions(local) == {"resumed"}
    assert {event.session for event, _ in History(local.sql).events(local.path)} == {"resumed"}
    assert b"aardvark" not in on_disk(local) and b"zebra" in on_disk(local)
    assert History(local.sql).projects() == [local.path, "paused"]
    local.begin_work("new")
    assert local.stop("new").order is None


def test_a_clock_that_leaps_ahead_forgets_nothing(local, monkeypatch):
    local.begin_work()
    next_year = supervisor.now_ms() + 365 * DAY
    monkeypatch.setattr(forgetting, "now_ms", lambda: next_year)
    prune(local)
    assert sessions(local) == {"s1"}


def test_past_the_size_the_oldest_events_go_and_the_work_goes_on(local):
    write(paths.user_policy(), "[store]\nmax_megabytes = 1\n")
    local.begin_work()
    for number in range(1500):
        local.send("step.finished", tool="read", input=str(number), output=f"{number} " * 300)
    prune(local)
    assert paths.database().stat().st_size <= 2**20
    kept = [int(event.input) for event, _ in History(local.sql).events(local.path)]
    assert len(kept) >= 200 and kept == list(range(kept[0], 1500))
    assert local.stop().order.do == "continue"
