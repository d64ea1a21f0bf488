"""One commit of the backlog and nothing else, or no change at all."""

import stat
from contextlib import suppress
from pathlib import Path

from watchbill.model.errors import ConflictError
from watchbill.system.files import write_atomically
from watchbill.triage.project import Project


def check_committable(project: Project) -> None:
    name = project.settings.backlog
    status = project.git("status", "--porcelain", "--untracked-files=all", "--", _only(project))
    if status.returncode:
        raise ConflictError(f"{project.root} is not a git checkout that can take a commit.")
    if status.stdout:
        raise ConflictError(f"{name} has changes that are not committed. Commit them first.")
    if project.git("check-ignore", "--quiet", "--", project.file(name)).returncode == 0:
        raise ConflictError(f"git ignores {name}, so it cannot be committed.")


def commit_backlog(project: Project, text: str, subject: str) -> str:
    """Whatever else is staged stays staged. Returns the commit's short hash."""
    path = project.file(project.settings.backlog)
    original = path.read_bytes() if path.exists() else None
    mode = 0o644 if original is None else stat.S_IMODE(path.stat().st_mode)
    new_folders = [folder for folder in path.parents if not folder.exists()]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text.encode(errors="surrogateescape"), mode)
        for command in (["add"], ["commit", "--quiet", "--only", f"--message={subject}"]):
            if project.git(*command, "--", _only(project)).returncode:
                # Not git's own words: a hook may print the lines that it objects to.
                raise ConflictError(
                    "git refused the commit, so nothing was changed. Look for a failing hook, "
                    "a merge in progress, a lock on the index, or a missing user.name or email."
                )
    except BaseException:
        _restore(path, original, mode, new_folders)
        project.git("reset", "--quiet", "--", _only(project))
        raise
    return project.git("rev-parse", "--short", "HEAD").stdout.strip()


def _only(project: Project) -> str:
    return f":(literal){project.file(project.settings.backlog).relative_to(project.root)}"


def _restore(path: Path, original: bytes | None, mode: int, new_folders: list[Path]) -> None:
    if original is not None:
        write_atomically(path, original, mode)
        return
    path.unlink(missing_ok=True)
    for folder in new_folders:
        with suppress(OSError):
            folder.rmdir()
