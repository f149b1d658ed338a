import shutil
import signal

import pytest

from stackd import paths
from tests.support.daemon import Daemon, wait_for
from tests.support.supervisor import write

AUTO = '[autonomy]\nlevel = "auto"\n'
BROKEN = "[autonomy]\nlevle = 1\n"


def warnings(*replies):
    return [
        n.text for reply in replies for n in reply.notices if n.level == "warning" and not n.outcome
    ]


def test_a_broken_file_keeps_the_last_good_policy_and_is_said_once_a_session(local):
    write(paths.user_policy(), AUTO)
    local.begin_work(level=None)
    write(paths.user_policy(), BROKEN)
    first, second = local.stop(), local.stop()
    assert first.order.do == second.order.do == "continue"
    (said,) = warnings(first, second)
    assert "levle" in said and "last good policy" in said
    assert warnings(*local.begin_work("s2", level=None)) == [said]
    write(paths.user_policy(), AUTO)
    assert not warnings(local.stop())
    assert local.supervisor.policies.problems() == []
    write(paths.user_policy(), BROKEN)
    assert warnings(local.stop()) == [said]


def test_the_last_good_policy_outlasts_many_other_projects(local):
    write(paths.project_policy(local.project), "[limits]\nstalls = 1\n")
    policies = local.supervisor.policies
    policies.of(local.path)
    write(paths.project_policy(local.project), BROKEN)
    policies.rescan()
    for number in range(50):
        policies.of(str(local.project / str(number)))
    assert policies.of(local.path).rules.policy.limits.stalls == 1
    assert len(policies.files()) < 100


def test_with_no_good_policy_yet_no_file_turns_on_auto(local):
    write(paths.user_policy(), AUTO + "[limits]\nstalls = 2\n")
    write(paths.project_policy(local.project), BROKEN)
    (said,) = warnings(*local.begin_work(level=None))
    assert "levle" in said and "auto" in said
    assert local.stop().order is None
    assert local.supervisor.policies.of(local.path).rules.policy.limits.stalls == 2


def test_a_warning_waits_for_a_reply_that_a_person_sees(local):
    write(paths.project_policy(local.project), AUTO)
    assert not warnings(local.send("session.opened", late=True))
    assert not warnings(local.send("session.opened", "child", parent="s1"))
    assert not warnings(local.send("steered", action="resume"))
    (said,) = warnings(local.send("user.message", text="Hello"))
    assert "stackd trust" in said


@pytest.fixture(scope="module")
def watching(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("reload")) as daemon:
        daemon.request("GET", f"/v1/tools?project={daemon.project}")
        yield daemon


def in_place(file, text):
    write(file, text)


def by_rename(file, text):
    write(file.with_suffix(".tmp"), text)
    file.with_suffix(".tmp").replace(file)


def with_backup(file, text):
    file.rename(file.with_suffix(".bak"))
    write(file, text)


def in_a_new_folder(file, text):
    shutil.rmtree(file.parent)
    write(file, text)


def behind_a_symlink(file, text):
    target = file.parent.parent / "dotfiles" / "policy.toml"
    by_rename(target, text)
    if not file.is_symlink():
        file.unlink()
        file.symlink_to(target)


# No request is made while these wait, so only a watch can have brought the change to the log.
@pytest.mark.parametrize("whose", ["user", "project"])
def test_every_kind_of_save_is_noticed(watching, whose):
    file = watching.user_policy if whose == "user" else paths.project_policy(watching.project)
    saves = [in_place, by_rename, with_backup, in_a_new_folder, in_place, in_a_new_folder]
    for number, save in enumerate([*saves, behind_a_symlink, behind_a_symlink]):
        key = f"{whose}_key_{number}"
        save(file, f"[limits]\n{key} = 1\n")
        wait_for(lambda key=key: key in watching.log)
    assert any(key in problem for problem in watching.request("GET", "/v1/status")["problems"])
    file.unlink()
    wait_for(lambda: not watching.request("GET", "/v1/status")["problems"])


def test_trust_and_model_files_are_followed(daemon):
    def problems():
        return " ".join(daemon.request("GET", "/v1/status")["problems"])

    write(paths.project_policy(daemon.project), AUTO)
    daemon.request("GET", f"/v1/tools?project={daemon.project}")
    assert "not trusted" in problems()
    daemon.stackd("trust", "--yes")
    wait_for(lambda: not problems())
    write(daemon.user_policy, '[models]\nlast_words = "mine/words.json"\n')
    wait_for(lambda: "no such file" in daemon.log)
    write(daemon.user_policy.parent / "mine" / "words.json", "[]")
    wait_for(lambda: "not a last_words model" in daemon.log)
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "Reading the policies again" in daemon.log)
    assert "words.json" in problems()
