"""What one step shows by itself."""

import re
import zlib

from stackd.events.inbound import StepFinished

_READ_AT_MOST = 4000
_ACKNOWLEDGEMENT = 400
# What differs between two runs of one command: times, addresses, ids. Counts are kept, since
# "4 failed" after "5 failed" is news.
_VOLATILE = re.compile(r"[0-9](?:\d{4,}|\d*+(?:x[0-9a-f]+|(?:[.:]\d+)+| ?[mµn]?s\b))", re.ASCII)
_FAILURE = re.compile(r"\b(?:error|fail(?:ed|ing|ures?)?|exception|cannot)\b(?![./_-]\w)")
_SLEEP = re.compile(r"(?:^|[;&|(\n]|\bdo) {0,8}sleep +[1-9$\"]")
_SEPARATOR = re.compile(r"&&|\|\||[;\n]")
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
# For these, the status 1 is the answer "no".
_QUERY = re.compile(
    r"(?:xargs (?:-\S+ )*|git )?(?:[ef]?grep|rg|ag|pgrep|diff|cmp|which|command -v|lsof)(?: |$)"
)
_LOOK = re.compile(
    r"(?:cat|ls|head|tail|find|nl|wc|pwd|tree|sed -n|git (?:status|log|show|blame))(?: |$)"
)


def _ends(text: str) -> str:
    half = _READ_AT_MOST // 2
    return text if len(text) <= _READ_AT_MOST else text[:half] + text[-half:]


def _digest(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def action(step: StepFinished) -> int:
    return _digest(f"{step.tool} {step.name} {step.input.strip()}")


def result(step: StepFinished) -> int:
    return _digest(f"{step.exit} {_VOLATILE.sub('0', _ends(step.output))}")


def _last_pipeline(step: StepFinished) -> list[str]:
    """The commands of the pipeline that gave the step its exit status."""
    pipeline = _SEPARATOR.split(_QUOTED.sub("''", _ends(step.input).strip()))[-1]
    return [command.strip() for command in pipeline.split("|")]


def failed(step: StepFinished) -> bool:
    """A search that finds nothing has not failed."""
    if step.exit in (1, 123) and _QUERY.match(_last_pipeline(step)[-1]):
        return False
    return step.error or bool(step.exit)


def only_looks(step: StepFinished) -> bool:
    command = _last_pipeline(step)[0]
    return bool(_QUERY.match(command) or _LOOK.match(command))


def is_setback(step: StepFinished) -> bool:
    """Whether its output tells of a failure, so that getting it again is news to nobody."""
    if step.exit is not None or step.error:
        return failed(step) and bool(step.output.strip())
    if step.paths:
        return False
    # Recorded runs may have nothing but the output. An edit that worked is answered in a line,
    # or with the new text, which no other edit shares.
    if step.tool in ("edit", "write") and len(step.output) > _ACKNOWLEDGEMENT:
        return True
    return _FAILURE.search(step.output[:200].lower()) is not None


def sleeps(step: StepFinished) -> bool:
    return step.tool == "bash" and "sleep" in step.input and bool(_SLEEP.search(step.input))
