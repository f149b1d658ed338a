"""Reading a session that stackd 0.1 stored, which had flags in place of a phase and a task."""

from typing import Any

Stored = dict[str, Any]


def session(old: Stored) -> Stored:
    ending = old["ending"]
    return old | {
        "phase": _phase(old, ending),
        "task": _task(old, ending),
        "checks": {command: _result(command, r) for command, r in old["checks"].items()},
        # Nothing says what ran after those results, so none of them gives a verdict.
        "stale_tick": 1,
    }


def _phase(old: Stored, ending: Stored | None) -> str:
    if ending:
        return (
            "halted" if ending["halted"] else "paused" if ending["reason"] == "paused" else "ended"
        )
    return "working" if old["running"] else "idle"


def _task(old: Stored, ending: Stored | None) -> Stored:
    goal = old["goal"]
    given = list(dict.fromkeys(filter(None, [old["env_check"], *old["task_checks"]])))
    if old["fresh_checks"]:
        return {"state": "given", "given": given, "checks": given}
    # That version could say "done" after a message had made it forget the checks.
    passed = all(old["checks"].get(command, {}).get("status") == "passed" for command in given)
    if ending and ending["outcome"] == "done" and passed:
        state = "done"
    else:
        state = "set_aside" if given and not goal["binding"] else "active"
    return {
        "state": state,
        "tick": goal["tick"],
        "given": given,
        "checks": list(dict.fromkeys([*given, *goal["checks"]])),
        # It is too late for a baseline wherever the checks already counted.
        "edited": goal["binding"] or bool(given),
        "changed_tests": old["changed_tests"],
    }


def _result(command: str, old: Stored) -> Stored:
    proof = {"id": "", "command": command} | {key: old[key] for key in ("status", "exit", "files")}
    return {"proof": proof, "output": old["output"], "signature": old["signature"]}
