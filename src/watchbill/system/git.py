"""What Watchbill asks of git."""

from pathlib import Path

from msgspec import Struct


class Checkout(Struct, frozen=True):
    repository: str
    branch: str | None


def describe_checkout(directory: Path) -> Checkout | None:
    """Read straight from `.git`: this is asked of every session every few seconds."""
    try:
        for folder in (directory, *directory.parents):
            if (folder / ".git").exists():
                return _read_checkout(folder)
    except (OSError, ValueError):
        pass
    return None


def _read_checkout(root: Path) -> Checkout:
    own = root / ".git"
    if own.is_file():
        own = root / own.read_text().removeprefix("gitdir:").strip()
    name = root.name
    if (own / "commondir").exists():
        common = (own / (own / "commondir").read_text().strip()).resolve()
        name = common.parent.name if common.name.startswith(".") else common.stem
    head = (own / "HEAD").read_text().strip()
    branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:7]
    # A repository in reftable format keeps a placeholder in HEAD.
    return Checkout(name, None if branch == ".invalid" else branch)
