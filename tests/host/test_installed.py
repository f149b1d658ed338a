"""stackd as people get it: from a wheel or a git URL, far from the checkout."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.host import QUICKEST, REPO, long
from tests.support.work import actions, two_frames_with_an_early_stop, write

FAILING_SUITE = {
    "prices.py": "def total(items):\n    return sum(price for price, count in items)\n",
    "test_prices.py": """\
from prices import total


def test_nothing_costs_nothing():
    assert total([]) == 0


def test_counts_multiply():
    assert total([(3, 2), (5, 1)]) == 11
""",
}


def execute(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit_the_work_tree(to):
    """A repository of the files as they are now, whether or not they have been committed."""
    listed = execute(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPO
    )
    for name in listed.split("\0"):
        if (REPO / name).is_file():
            (to / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPO / name, to / name)
    author = ("-c", "user.name=Test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=0")
    for args in (("init",), ("add", "."), (*author, "commit", "--no-verify", "-m", "All")):
        execute("git", *args, cwd=to)


def install(source, folder):
    """A new environment. It borrows the dependencies from this one, so nothing is fetched."""
    venv, copy = folder / "a venv", folder / "source"
    commit_the_work_tree(copy)
    execute(sys.executable, "-m", "venv", "--without-pip", venv)
    [packages] = venv.glob("lib/*/site-packages")
    borrowed = [path for path in sys.path if Path(path).name == "site-packages"]
    (packages / "borrowed.pth").write_text("\n".join(borrowed))
    if source == "wheel":
        execute(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, copy)
        [wanted] = folder.glob("*.whl")
    else:
        wanted = f"git+{copy.as_uri()}"
    pip = (venv / "bin" / "python", "-m", "pip", "install", "--no-index", "--ignore-installed")
    execute(*pip, "--no-deps", "--no-compile", "--no-build-isolation", wanted, cwd=folder)
    shutil.rmtree(copy)
    where = execute(venv / "bin" / "python", "-c", "import stackd; print(stackd.__file__)", cwd="/")
    assert Path(where).is_relative_to(venv)
    return venv / "bin"


def assert_seen_through(host, script, decisions):
    assert len(script.requests) == 9
    assert "second.txt" in script.requests[5].last
    assert (host.project / "second.txt").exists()
    assert actions(decisions) == ["continue", "done"]
    state = json.loads((host.project / ".opencode" / "stack" / "state.json").read_text())
    below_root = [f for f in state["frames"].values() if f.get("parentSessionID")]
    assert [frame["status"] for frame in below_root] == ["completed"] * 2


def assert_a_false_done_is_taken_to_a_proof(host):
    mend = write("prices.py", FAILING_SUITE["prices.py"].replace("(price", "(price * count"))
    script = host.model.script(["All done, and the tests pass.", mend, "The total is mended."])
    check = f"{shlex.quote(sys.executable)} -m pytest -q | tail"
    result = host.json("run", "Fix the failing tests", "--check", check)

    assert "test_counts_multiply" in script.requests[1].last
    assert (result["outcome"], result["proof"], result["continuations"]) == ("done", "proven", 1)
    [report] = result["checks"]
    assert (report["start"]["exit"], report["end"]["exit"]) == (1, 0)
    assert (result["changed_files"], result["changed_tests"]) == (["prices.py"], [])


@pytest.mark.timeout(600)
@pytest.mark.parametrize("run", [QUICKEST, *long(1, 2)])
def test_from_a_wheel_work_is_taken_past_an_early_stop_and_a_false_done(run, tmp_path, make_host):
    stackd_bin = install("wheel", tmp_path)

    host = make_host(2, "anthropic", stackd_bin=stackd_bin)
    script = host.model.script(two_frames_with_an_early_stop())
    assert "Both exist." in host.run("Make both files").stdout
    assert_seen_through(host, script, host.decisions())

    host = make_host(run, level=None, files=FAILING_SUITE, stackd_bin=stackd_bin)
    assert_a_false_done_is_taken_to_a_proof(host)


@pytest.mark.timeout(600)
def test_from_a_git_url_the_demo_is_seen_through_and_leaves_nothing_behind(tmp_path, make_host):
    host = make_host(install=False, level=None, stackd_bin=install("git", tmp_path))
    before = set(host.home.rglob("*"))
    printed = host.stackd("demo").stdout

    assert "scripted" in printed
    assert printed.count("continue: ") == 2
    assert "FAILED is_leap(1900)" in printed
    assert "red at the start: " in printed
    ending = printed.partition("\n     done  ")[2]
    assert "proven" in ending.lower()
    assert "red at the start, green at the end" in ending
    assert "Unverified" not in printed
    assert not list((host.root / "tmp").glob("stackd-demo-*"))
    assert not [path for path in set(host.home.rglob("*")) - before if "stackd" in path.name]
