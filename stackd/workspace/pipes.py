"""Rewrites a check so that a pipe can neither hide a failure nor cause one.

`pipefail` alone fails `pytest | head` even when the tests pass, because `head` closes the pipe.
So each side of a pipe gets an exit trap, in the subshell that it would have had anyway.
"""

from stackd.workspace.syntax import Command

# Filters that may end before their input does.
_FILTERS = {"head", "grep", "egrep", "fgrep", "rg", "sed", "awk"}
_MOST_BYTES = 64 * 2**20
_MOST_LINES = 1_000_000
# All on one line, so that bash's messages keep their line numbers.
_PIPEFAIL = "export -n SHELLOPTS; set -o pipefail; "
# Sets a trap and keeps `$?`, for `pytest; echo $? | grep 0`. `&& :` hides that from `set -e`.
_AT_EXIT = "_stackd_at_exit() { local s=$?; trap _stackd_$1 EXIT; return $s; }; "
# After a filter: read on, so that the command before it reaches its own status.
_DRAIN = (
    f"_stackd_drain() {{ local s=$?; command -p head -c {_MOST_BYTES} |"
    f" command -p head -n {_MOST_LINES} || :; exit $s; }} >/dev/null 2>&1; "
)
# After a command that feeds a pipe: report a failure. SIGPIPE (141) is none if a write shows
# that the reader has really gone, as it has for `yes`.
_FED = (
    "_stackd_fed() {{ local s=$?; if [ $s = 141 ] && ! (echo); then exit 0; fi;"
    " [ $s = 0 ] || echo $s >&{fd} || :; exit $s; }} 2>/dev/null; "
)


def guarded(script: str, commands: list[Command], report_fd: int) -> str:
    """The script under `pipefail`. A command that fails before a pipe reports its status."""
    inserts = []
    for start, end, words, fed, feeds in commands:
        before = after = ""
        if fed and words and words[0].rpartition("/")[2] in _FILTERS:
            before, after = "( _stackd_at_exit drain && :; ", " )"
        if feeds:
            # Not `… || _stackd_fed`, which would switch off a `set -e` inside the command.
            before, after = f"( _stackd_at_exit fed && :; ( {before}", f"{after} ) )"
        inserts += [(start, before), (end, after)]
    for at, text in sorted(inserts, reverse=True):
        script = script[:at] + text + script[at:]
    return _PIPEFAIL + _AT_EXIT + _DRAIN + _FED.format(fd=report_fd) + script
