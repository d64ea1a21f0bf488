"""What Watchbill asks of git."""

import os
from collections.abc import Mapping
from pathlib import Path
from subprocess import CompletedProcess
from typing import Self

from msgspec import Struct

from watchbill.model.errors import UnavailableError
from watchbill.system import processes

# Checking out a large repository, with its filters and hooks, is the slowest thing asked.
_TIMEOUT = 100.0
# Set inside git's own hooks, these would point every command at another repository.
_REDIRECTIONS = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}
# Only looking must not take the index's lock from under an agent that is committing.
_UNOBTRUSIVE = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}


class Checkout(Struct, frozen=True):
    repository: str
    branch: str | None


class Repository:
    """One checkout, driven through the `git` program. Every call blocks."""

    def __init__(self, root: Path, environment: Mapping[str, str] = os.environ) -> None:
        self.root = root
        kept = {name: value for name, value in environment.items() if name not in _REDIRECTIONS}
        self._environment = kept | _UNOBTRUSIVE

    @classmethod
    def around(cls, directory: Path, environment: Mapping[str, str] = os.environ) -> Self | None:
        if not directory.is_dir():
            return None
        root = cls(directory, environment).ask("rev-parse", "--show-toplevel")
        return cls(Path(root), environment) if root else None

    def run(self, *arguments: str, **variables: str) -> str:
        """What git printed. Its failure is raised, in its own words."""
        result = self._call(arguments, variables)
        if result.returncode:
            complaint = " ".join(result.stderr.split()).removeprefix("fatal: ")[:500]
            raise UnavailableError(f"git failed in {self.root}: {complaint}")
        return result.stdout

    def ask(self, *arguments: str) -> str | None:
        """One answer, or None if git has none."""
        result = self._call(arguments, {})
        return None if result.returncode else result.stdout.removesuffix("\n")

    def commit(self, name: str) -> str | None:
        return self.ask(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"
        )

    def current_branch(self) -> str | None:
        return self.ask("branch", "--show-current") or None

    def is_named_ref(self, name: str) -> bool:
        """A branch or tag by its own name, not by one such as HEAD that depends on the folder."""
        full = self.ask("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name)
        return bool(full and full.startswith("refs/") and f"/{full}".endswith(f"/{name}"))

    def branches(self, most: int) -> list[str]:
        """Local and remote, the latest first."""
        name = "--format=%(if)%(symref)%(then)%(else)%(refname:short)%(end)"
        options = ("--sort=-committerdate", f"--count={most}", name)
        return self.run("for-each-ref", *options, "refs/heads", "refs/remotes").split()

    def main_checkout(self) -> Path:
        first = self.run("worktree", "list", "--porcelain").partition("\n")[0]
        path = Path(first.removeprefix("worktree "))
        # A bare repository, or a submodule's, is listed by its git folder.
        return path if (path / ".git").exists() else self.root

    def adds_nothing(self, commit: str, base: str) -> bool:
        """Whether `base` has all of its changes, as after a squash merge. Needs git 2.38."""
        merged = self.ask("merge-tree", "--write-tree", base, commit)
        return merged is not None and merged == self.ask("rev-parse", f"{base}^{{tree}}")

    def _call(self, arguments: tuple[str, ...], extra: Mapping[str, str]) -> CompletedProcess[str]:
        return processes.run(
            ["git", *arguments],
            timeout=_TIMEOUT,
            environment=self._environment | dict(extra),
            directory=self.root,
        )


def head_commit(directory: Path) -> str | None:
    """None outside a repository, before its first commit, or without git."""
    try:
        return Repository(directory).commit("HEAD") if describe_checkout(directory) else None
    except UnavailableError:
        return None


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
