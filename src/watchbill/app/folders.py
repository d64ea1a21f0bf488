"""Completion of a half-typed folder."""

import os

_MOST_COMPLETIONS = 50


def complete_folder(prefix: str) -> list[str]:
    """The absolute paths of folders that `prefix` could become. Relative means from home."""
    try:
        typed = os.path.expanduser("~/" if prefix == "~" else prefix)
        parent, start = os.path.split(os.path.join(os.path.expanduser("~"), typed))
        with os.scandir(parent) as entries:
            names = [
                entry.name
                for entry in entries
                if _completes(entry.name, start) and os.path.isdir(entry)
            ]
    except (OSError, ValueError):
        return []
    names.sort(key=str.casefold)
    return [os.path.join(parent, name) for name in names[:_MOST_COMPLETIONS]]


def _completes(name: str, start: str) -> bool:
    hidden = name.startswith(".") and not start.startswith(".")
    # A name that is not UTF-8 cannot travel in JSON.
    undecodable = any("\udc80" <= character <= "\udcff" for character in name)
    return name.casefold().startswith(start.casefold()) and not hidden and not undecodable
