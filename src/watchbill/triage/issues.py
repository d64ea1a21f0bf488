"""GitHub's JSON, reduced by explicit copy to the few fields that triage uses."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from watchbill.model.errors import InvalidInputError
from watchbill.triage.schema import is_timestamp

_BLANK = re.compile(r"\s*")
_NOT_A_NAME = re.compile(r"[^A-Za-z0-9_-]")
_ADDRESS = re.compile(r"(https?://[\w.:-]+/[\w.-]+/[\w.-]+)/(issues|pull)/\d+", re.ASCII)
_API_PREFIX = re.compile(r"//api\.([^/]+)/repos/|//([^/]+)/api/v3/repos/")


class Issue(Struct, frozen=True, kw_only=True):
    """GitHub asserts the number and the association. The author controls the text, for ever."""

    number: int
    title: str = ""
    body: str = ""
    author: str = ""
    association: str = "NONE"
    created_at: str = ""
    is_open: bool = True
    repository_url: str | None = None


def parse_issues(text: str, source: str) -> list[Issue]:
    """Pages back to back, a list of pages or one issue a line. No error quotes the text."""
    try:
        items = [item for value in _values(text) for item in _items(value)]
    except json.JSONDecodeError as error:
        raise InvalidInputError(
            f"{source} is not JSON: {error.msg}, line {error.lineno}, column {error.colno}."
        ) from None
    except (ValueError, RecursionError):
        raise InvalidInputError(f"{source} has a number or a nesting past all reason.") from None
    if not text.strip():
        raise InvalidInputError(f"{source} is empty. It should hold GitHub's JSON for issues.")
    copies = (_copy(item, f"Item {place} of {source}") for place, item in enumerate(items, 1))
    # An issue filed between two pages pushes another onto both.
    by_number = {issue.number: issue for issue in copies if issue}
    return [by_number[number] for number in sorted(by_number)]


def _values(text: str) -> Iterator[object]:
    decoder, position = json.JSONDecoder(), 0
    while (blank := _BLANK.match(text, position)) and blank.end() < len(text):
        value, position = decoder.raw_decode(text, blank.end())
        yield value


def _items(value: object) -> Iterator[object]:
    if isinstance(value, dict) and "items" in value and "number" not in value:
        value = value["items"]
    if isinstance(value, list):
        for each in value:
            yield from _items(each)
    else:
        yield value


def _copy(item: Any, where: str) -> Issue | None:
    """None for a pull request. The second spellings are those of `gh issue list --json`."""
    number = item.get("number") if isinstance(item, dict) else None
    if type(number) is not int or not 0 < number < 2**31:
        raise InvalidInputError(f"{where} is not an issue: it has no whole, positive `number`.")

    def text(*keys: str, within: object = item) -> str:
        found = (within.get(key) for key in keys) if isinstance(within, dict) else iter(())
        value = next((value for value in found if value is not None), "")
        if not isinstance(value, str):
            raise InvalidInputError(f"{where} has a `{keys[0]}` that is not a string.")
        return value

    address = _ADDRESS.fullmatch(_API_PREFIX.sub(r"//\1\2/", text("html_url", "url"), count=1))
    if item.get("pull_request") is not None or (address and address[2] == "pull"):
        return None
    created_at = text("created_at", "createdAt")
    return Issue(
        number=number,
        title=text("title"),
        body=text("body"),
        author=_name(text("login", within=item.get("user") or item.get("author"))),
        association=_name(text("author_association", "authorAssociation")).upper() or "NONE",
        created_at=created_at if is_timestamp(created_at) else "",
        is_open=text("state").strip().lower() != "closed",
        repository_url=address[1] if address else None,
    )


def _name(text: str) -> str:
    return _NOT_A_NAME.sub("", text)[:64]
