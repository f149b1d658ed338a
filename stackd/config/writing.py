"""A policy written out: as TOML, and as the schema that editors check a file against."""

import json
import textwrap
from typing import Any

from stackd.config.keys import KEYS, TABLES, value_of
from stackd.policy.model import Policy


def keys_in(table: str) -> list[str]:
    return [key for key in KEYS if key.rpartition(".")[0] == table]


def literal(value: Any) -> str:
    """The value in TOML, which spells these kinds as JSON does."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, ensure_ascii=False)


def as_toml(policy: Policy, commented: bool = False) -> str:
    blocks = []
    for table, model in TABLES.items():
        lines = [*_comment(model.__doc__ if commented else ""), f"[{table}]"]
        for key in keys_in(table):
            lines += _comment(KEYS[key].description if commented else "")
            lines.append(f"{key.rpartition('.')[2]} = {literal(value_of(policy, key))}")
        if keys_in(table):
            blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def json_schema() -> str:
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "stackd policy"}
    schema: dict[str, Any] = heading | Policy.model_json_schema() | heading
    schema["patternProperties"] = {r"^\$schema$": {"type": "string"}}
    for table in schema["$defs"].values():
        for key in table["properties"].values():
            # Pydantic leaves a second, narrower bound under its own name.
            if "le" in key:
                key["maximum"] = key.pop("le")
    return json.dumps(schema, indent=2) + "\n"


def _comment(text: str | None) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(" ".join((text or "").split()), 98)]
