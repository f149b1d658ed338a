"""The files that are made from the policy's models. Run this module after changing a key."""

from pathlib import Path

from stackd.assets import ASSETS
from stackd.config.keys import KEYS, TABLES, value_of
from stackd.config.untrusted import rule_for
from stackd.config.writing import as_toml, json_schema, keys_in, literal
from stackd.policy.environment import VARIABLES
from stackd.policy.model import Policy

_MARKER = "<!-- The rest is written by `python -m stackd.config.reference`. -->\n"
_HEADING = """\
# stackd's built-in policy: every key, at its default. Keep the keys that you change and delete the
# rest. `stackd policy check FILE` finds mistakes, and `stackd policy show` prints what is in force.

"""


def generated() -> dict[Path, str]:
    page = ASSETS / "docs/policy.md"
    prose = page.read_text(encoding="utf-8").partition(_MARKER)[0]
    return {
        ASSETS / "policies/default.toml": _HEADING + as_toml(Policy(), commented=True),
        ASSETS / "policies/policy.schema.json": json_schema(),
        page: prose + _MARKER + "\n".join(_reference()) + "\n",
    }


def _reference() -> list[str]:
    lines = ["", "| Variable | Key |", "|---|---|"]
    lines += [f"| `{name}` | `{key}` |" for name, key in VARIABLES.items()]
    lines += ["", "## Keys", "", "The last column says what an untrusted project file may do."]
    for table, model in TABLES.items():
        if not keys_in(table):
            continue
        lines += ["", f"### `[{table}]`", "", _cell(model.__doc__), ""]
        lines += ["| Key | Default | Meaning | Project file |", "|---|---|---|---|"]
        lines += [
            f"| `{key.rpartition('.')[2]}` | `{literal(value_of(Policy(), key))}` "
            f"| {_cell(KEYS[key].description)} | {rule_for(key).wording} |"
            for key in keys_in(table)
        ]
    return lines


def _cell(text: str | None) -> str:
    return " ".join((text or "").split()).replace("|", "\\|")


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
