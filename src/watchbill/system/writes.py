"""Hearing when a file of one name is written, in any folder directly below a root."""

import asyncio
import os
import sys
from collections.abc import AsyncGenerator
from contextlib import suppress
from pathlib import Path

# A burst is taken in one piece, for the price of this much delay after the first write.
_GATHER_SECONDS = 0.005


def written_folders(root: Path, name: str) -> AsyncGenerator[set[str], None]:
    """Yields the folders' names. It may miss a write, so the caller must also poll."""
    return (by_inotify if sys.platform == "linux" else by_watchfiles)(root, name)


async def by_inotify(root: Path, name: str) -> AsyncGenerator[set[str], None]:
    """Sleeps until the kernel has news, where watchfiles wakes at every step to ask."""
    from inotify_simple import INotify, flags

    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    folders: dict[int, str] = {}

    def add(folder: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            folders[inotify.add_watch(root / folder, flags.CLOSE_WRITE | flags.ONLYDIR)] = folder

    with INotify(nonblocking=True) as inotify:
        top = inotify.add_watch(root, flags.CREATE)
        for folder in os.listdir(root):
            add(folder)
        while True:
            readable.clear()
            loop.add_reader(inotify, readable.set)
            try:
                await readable.wait()
            finally:
                loop.remove_reader(inotify)
            written = set()
            for event in inotify.read(timeout=0):
                if event.mask & flags.IGNORED:
                    folders.pop(event.wd, None)
                elif event.wd == top:
                    add(event.name)
                elif event.name == name and event.wd in folders:
                    written.add(folders[event.wd])
            if written:
                yield written
                await asyncio.sleep(_GATHER_SECONDS)


async def by_watchfiles(root: Path, name: str) -> AsyncGenerator[set[str], None]:
    from watchfiles import awatch

    def is_wanted(_: object, path: str) -> bool:
        return os.path.basename(path) == name

    stop = asyncio.Event()
    try:
        # It looks once a step, and reports a change on the second look.
        async for changes in awatch(
            root, watch_filter=is_wanted, debounce=1, step=20, stop_event=stop
        ):
            yield {Path(path).parent.name for _, path in changes}
    finally:
        stop.set()
