"""Structured output: the schema that the model is given, and the check of what it returns."""

from collections.abc import Mapping
from typing import Any

import msgspec

# The model's reply is a tool's input, which must be an object. Anything else goes under this key.
_WRAPPER = "value"


class OutputType:
    def __init__(self, wanted: Any) -> None:
        """`wanted` is a JSON Schema, a Pydantic model, or any type that msgspec knows."""
        self._wanted = wanted
        schema = _schema(wanted)
        shared = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
        if (reference := schema.get("$ref", "")).startswith("#/$defs/") and shared:
            schema = shared["$defs"].get(reference.removeprefix("#/$defs/"), schema)
        self._wrapped = schema.get("type") != "object"
        if self._wrapped:
            schema = {"type": "object", "properties": {_WRAPPER: schema}, "required": [_WRAPPER]}
        self.schema: dict[str, Any] = schema | shared

    def convert(self, returned: Any) -> Any:
        """Raise ValueError unless `returned` is of the wanted type."""
        if not isinstance(returned, dict) or (self._wrapped and _WRAPPER not in returned):
            raise ValueError("The model gave no structured output.")
        value = returned[_WRAPPER] if self._wrapped else returned
        if isinstance(self._wanted, Mapping):
            return value
        try:
            if hasattr(self._wanted, "model_validate_json"):
                return self._wanted.model_validate_json(msgspec.json.encode(value))
            return msgspec.json.decode(msgspec.json.encode(value), type=self._wanted)
        except (ValueError, msgspec.ValidationError) as error:
            raise ValueError(f"The structured output does not fit its type: {error}") from error


def _schema(wanted: Any) -> dict[str, Any]:
    if isinstance(wanted, Mapping):
        return dict(wanted)
    if hasattr(wanted, "model_json_schema"):
        return dict(wanted.model_json_schema())
    return msgspec.json.schema(wanted)
