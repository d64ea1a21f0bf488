"""How the format names an entry by its content."""

import hashlib
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import rfc8785

ENVELOPE = ("id", "type", "parent", "parents", "ts")
LARGEST_SAFE_INTEGER = 2**53 - 1

_TIME = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)?", re.ASCII)


def digest(value: Any) -> str:
    try:
        canonical = rfc8785.dumps(value)
    except rfc8785.IntegerDomainError:
        canonical = rfc8785.dumps(_with_floats(value))
    return f"sha256:{hashlib.sha256(canonical).hexdigest()}"


def entry_id(entry: Mapping[str, Any]) -> str:
    body = {name: value for name, value in entry.items() if name not in ENVELOPE}
    envelope = {name: entry[name] for name in ("type", "parent", "ts")}
    if entry.get("parents"):
        envelope["parents"] = entry["parents"]
    return digest(envelope | {"content": digest(body)})


def canonical_time(text: str) -> str | None:
    """The one spelling that is hashed: UTC, and no zeros at the end of the fraction."""
    if not (found := _TIME.fullmatch(text)):
        return None
    try:
        moment = datetime.fromisoformat(found[1] + (found[3] or "Z")).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    fraction = f".{(found[2] or '')[:9]}".rstrip("0").rstrip(".")
    return f"{moment.replace(tzinfo=None).isoformat()}{fraction}Z"


def fits_a_double(number: int) -> bool:
    """Whether a double holds the number, or is written canonically as just these digits."""
    try:
        nearest = float(number)
    except OverflowError:
        return False
    return nearest == number or rfc8785.dumps(nearest) == str(number).encode()


def _with_floats(value: Any) -> Any:
    """The library refuses large integers that the format allows, but takes them as floats."""
    if isinstance(value, dict):
        return {name: _with_floats(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_with_floats(member) for member in value]
    return float(value) if isinstance(value, int) and abs(value) > LARGEST_SAFE_INTEGER else value
