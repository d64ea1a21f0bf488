import subprocess


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


def commit(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", "--", *files)
    git(folder, "commit", "-qm", f"Write {', '.join(files)}")


def make_repository(folder, files):
    folder.mkdir(exist_ok=True)
    git(folder, "init", "-qb", "main")
    commit(folder, files)
    return folder
