from stackd.workspace.readonly import is_read_only

READS = [
    "ls -la",
    "cd src && grep -rn 'a > b; rm x' . | head -5",
    "git --no-pager log --oneline 2>/dev/null",
    "sed -n 10,20p file 2>&1",
    "find . -name '*.py' | sort | wc -l",
]
MAY_WRITE = [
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


def test_only_plainly_read_only_commands_are_taken_for_such():
    assert list(filter(is_read_only, READS + MAY_WRITE)) == READS
