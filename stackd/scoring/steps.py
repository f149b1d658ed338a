"""Facts about a single step: what it did, what it got, and whether it failed or slept."""

import re
import zlib

from stackd.events.inbound import StepFinished
from stackd.scoring.noise import without_noise

_READ_AT_MOST = 4000
_LONGEST_CONFIRMATION = 400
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
    return _digest(f"{step.exit} {without_noise(_ends(step.output))}")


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


def reports_failure(step: StepFinished) -> bool:
    """Whether the step's output describes a failure."""
    if step.exit is not None or step.error:
        return failed(step) and bool(step.output.strip())
    if step.paths:
        return False
    # Recorded runs may have nothing but the output. An edit that worked is confirmed in a line or
    # with its new text, so a long answer that two different edits share is an error.
    if step.tool in ("edit", "write") and len(step.output) > _LONGEST_CONFIRMATION:
        return True
    return _FAILURE.search(step.output[:200].lower()) is not None


def sleeps(step: StepFinished) -> bool:
    return step.tool == "bash" and "sleep" in step.input and bool(_SLEEP.search(step.input))
