"""The policy seen as dotted keys, such as `limits.cost`."""

from functools import reduce
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from stackd.policy.model import Policy

KEYS: dict[str, FieldInfo] = {}
TABLES: dict[str, type[BaseModel]] = {}


def _collect(model: type[BaseModel], prefix: str) -> None:
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            TABLES[prefix + name] = type(field.default)
            _collect(type(field.default), f"{prefix}{name}.")
        else:
            KEYS[prefix + name] = field


_collect(Policy, "")


def value_of(policy: Policy, key: str) -> Any:
    return reduce(getattr, key.split("."), policy)
