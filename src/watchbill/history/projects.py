"""How a project filter picks folders."""

import os


def in_project(directory: str | None, project: str) -> bool:
    """A whole path takes in the folders below it. Anything else may be any part of a path."""
    if directory is None:
        return False
    if project in (".", "..") or project.startswith(("/", "~", "./", "../")):
        folder = os.path.abspath(os.path.expanduser(project)).rstrip("/")
        return f"{directory}/".startswith(f"{folder}/")
    return project.casefold() in directory.casefold()
