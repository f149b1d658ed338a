import json


def test_the_value_follows_content(any_ts):
    start, touched, edited, undone, added, deleted = any_ts("""
        const after = (command) => (sh(command), files.scan())
        return [await files.scan(), await after("touch a.txt"), await after("echo ONE > a.txt"),
          await after("echo one > a.txt"), await after("touch new"), await after("rm new a.txt")]
    """)
    assert start == touched == undone
    assert len({start, edited, added, deleted}) == 4


def test_reading_the_edited_path_agrees_with_a_scan(any_ts):
    start, quick, full, undone = any_ts("""
        const path = "src/ü b.txt"
        const edit = (text) => (fs.writeFileSync(path, text), files.edited([path]))
        return [await files.scan(), await edit("2\\n"), await files.scan(), await edit("two\\n")]
    """)
    assert start == undone != quick == full


def test_staging_and_committing_change_nothing_but_a_checkout_does(ts):
    start, edited, staged, committed, back = ts("""
        const after = (command) => (sh(command), files.scan())
        return [await files.scan(), await after("mv a.txt b.txt"), await after("git add -A"),
          await after("git commit -qm move"), await after("git checkout -q HEAD~")]
    """)
    assert start == back != edited == staged == committed


def test_a_repository_without_commits(ts):
    start, committed, edited = ts("""
        sh("rm -rf .git && git init -q")
        const after = (command) => (sh(command), files.scan())
        return [await files.scan(), await after("git add -A && git commit -qm first"),
          await after("echo 1 > a.txt")]
    """)
    assert start == committed != edited


def test_the_mirror_and_caches_do_not_count(any_ts):
    before, after = any_ts("""
        const before = await files.scan()
        sh("mkdir -p .opencode/stack src/__pycache__")
        sh("touch .opencode/stack/state.json src/__pycache__/a.pyc")
        return [before, await files.scan()]
    """)
    assert before
    assert before == after


def test_an_ignored_file_counts_once_an_edit_tool_writes_it(ts):
    start, built, edited, scanned = ts("""
        const start = await files.scan()
        sh("touch ignored.o ignored.env")
        return [start, await files.scan(), await files.edited(["ignored.env"]), await files.scan()]
    """)
    assert start == built != edited == scanned


def test_edits_in_a_nested_repository_count(ts):
    before, after = ts("""
        sh("git init -q inner && echo 1 > inner/f")
        const before = await files.scan()
        sh("echo 2 > inner/f")
        return [before, await files.scan()]
    """)
    assert before != after


def test_what_a_check_leaves_is_set_aside_and_later_edits_count(any_ts):
    start, checked, again, edited, changed = any_ts("""
        const start = await files.scan(), first = files.snapshot
        const check = async () => {
          await files.aside(() => run("echo $RANDOM$$ | tee -a a.txt > log", root, 9e4, never))
          return files.scan()
        }
        return [start, await check(), await check(), (sh("echo mine > log"), await files.scan()),
          files.changedSince(first)]
    """)
    assert start == checked == again != edited
    assert changed == ["log"]


def test_an_edit_made_while_a_check_runs_is_not_the_checks(ts):
    values = ts("""
        const during = async (tool, input, paths) => {
          const step = { tool, name: tool, input, output: "", paths }
          await files.aside(() => (sh(input), new Steps(files).event(step)))
          return files.scan()
        }
        return [await files.scan(), await during("edit", "echo 1 > a.txt", ["a.txt"]),
          await during("bash", "echo 2 > a.txt")]
    """)
    assert len(set(values)) == 3


def test_a_pipe_and_a_link_loop_do_not_hang_and_changed_is_bounded(any_ts):
    assert 100 < any_ts("""
        await files.scan()
        const first = files.snapshot
        sh("mkfifo pipe && ln -s . loop && seq 500 | xargs touch")
        await files.scan()
        return files.changedSince(first).length
    """) < 500  # fmt: skip


def test_git_runs_only_for_a_repeated_command_that_may_write(ts):
    ts.env["GIT_TRACE"] = str(ts.project.parent / "trace")
    taken = ts("""
        const steps = new Steps(files), trace = () => fs.statSync(process.env.GIT_TRACE).size
        await files.scan()
        const take = async (tool, input, paths) => {
          const before = trace()
          const event = await steps.event({ tool, name: tool, input, output: "", paths })
          return [Boolean(event.files), trace() > before]
        }
        return [await take("read", "a"), await take("bash", "ls"), await take("bash", "ls"),
          await take("edit", "{}", [`${root}/a.txt`]),
          await take("bash", "make"), await take("bash", "make")]
    """)
    nothing = [False, False]
    assert taken == [nothing, nothing, nothing, [True, False], nothing, [True, True]]


def test_read_only_commands(ts):
    reads = [
        "ls -la",
        "cd src && grep -rn 'a > b; rm x' . | head -5",
        "git --no-pager log --oneline 2>/dev/null",
        "sed -n 10,20p file 2>&1",
        "find . -name '*.py' | sort | wc -l",
    ]
    may_write = [
        "echo hi > file",
        "echo hi >/dev/null.txt",
        "ls; rm file",
        "ls\nrm file",
        "ls & rm file",
        'echo "$(rm file)"',
        "echo `rm file`",
        "cat <(rm file)",
        "sed -i s/a/b/ file",
        "sed -n 1p -i file",
        "find . -delete",
        "sort -o out in",
        "git stash",
        "git diff --output=patch",
        "pytest",
        "echo 'unclosed",
        "echo " + '"' * 1_000_001,
    ]
    commands = json.dumps(reads + may_write)
    assert ts(f"return {commands}.filter(isReadOnly)") == reads
