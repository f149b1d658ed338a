"""Writes the plugin's protocol types. After changing a model: python -m stackd.events.typescript"""

import json
from typing import Any, get_args

from pydantic.json_schema import models_json_schema

from stackd.assets import ASSETS
from stackd.events.inbound import BaseEvent, Event
from stackd.events.outbound import Reply

FILE = ASSETS / "plugin" / "src" / "protocol.ts"

Schema = dict[str, Any]

_HEADING = "// Made from the models in stackd/events by `python -m stackd.events.typescript`."
_PLAIN = {"integer": "number"} | {name: name for name in ("number", "string", "boolean", "null")}


def generated() -> str:
    """An interface for each model. An event's own leaves out the fields of `BaseEvent`."""
    models = [*get_args(Event), BaseEvent, Reply]
    _, schema = models_json_schema([(model, "validation") for model in models])
    events = [model.__name__ for model in get_args(Event)]
    blocks = [_HEADING]
    for name, definition in schema["$defs"].items():
        if "properties" in definition:
            blocks.append(_interface(name, definition, is_event=name in events))
        else:
            blocks.append(f"export type {name} = {_type(definition)}")
    blocks.append("export type Event =" + "".join(f"\n  | {name}" for name in events))
    return "\n\n".join(blocks) + "\n"


def _interface(name: str, schema: Schema, is_event: bool) -> str:
    lines = [f"export interface {name} {{"]
    for field, value in schema["properties"].items():
        if is_event and field in BaseEvent.model_fields:
            continue
        # The field that tells the members of a union apart has a default, but must be sent.
        required = field in schema.get("required", []) or isinstance(value.get("const"), str)
        lines.append(f"  {field}{'' if required else '?'}: {_type(value)}")
    return "\n".join([*lines, "}"])


def _type(schema: Schema) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if members := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(dict.fromkeys(map(_type, members)))
    if "const" in schema or "enum" in schema:
        return " | ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    match schema.get("type"):
        case None:
            return "unknown"
        case "array":
            item = _type(schema["items"])
            return f"({item})[]" if "|" in item else f"{item}[]"
        case "object":
            values = schema.get("additionalProperties")
            return f"Record<string, {_type(values if isinstance(values, dict) else {})}>"
        case name:
            return _PLAIN[name]


if __name__ == "__main__":
    FILE.write_text(generated(), encoding="utf-8")
