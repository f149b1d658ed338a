"""Reading a plan. The format is told from what the file holds, and each has a module here."""

import io
import re
from pathlib import Path

from stackd.config import disk
from stackd.errors import UserError
from stackd.plans.plan import Mistake, Plan, Reading
from stackd.plans.readers import checklist, documents, items, openspec, prd, speckit, taskmaster

MOST_BYTES = 4 * 2**20
_JSON = re.compile(r'\s*(\{|\[\s*[{"])')


def read(file: Path) -> Plan:
    if file.is_dir():
        example = f", such as {file / 'tasks.md'}" if (file / "tasks.md").exists() else ""
        raise UserError(f"{file} is a folder. Name the plan's file{example}.")
    data = disk.read(file, MOST_BYTES)
    if data is None:
        raise UserError(f"{file}: there is no such file.")
    try:
        return Plan(file.resolve(), _parse(file, _text(data)))
    except Mistake as mistake:
        raise UserError(f"{file}, {mistake}") from None


def _text(data: bytes) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Mistake(line, "this is not UTF-8. Save the file as UTF-8.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Mistake(line, "it has a NUL character. Save the file as plain UTF-8 text.")
    return text


def _parse(file: Path, text: str) -> Reading:
    if file.suffix.lower() == ".json" or _JSON.match(text):
        document = documents.parse(text)
        reading = prd.read(document) or taskmaster.read(document, file)
    else:
        found = items.parse(text)
        reading = speckit.read(found, file) or openspec.read(found) or checklist.read(found)
    if reading is None:
        raise Mistake(
            1,
            "it has no task, in any format that stackd knows. Write each as `- [ ] What to do`, or"
            " give spec-kit's or OpenSpec's tasks.md, a prd.json, or Task Master's tasks.json.",
        )
    return reading
