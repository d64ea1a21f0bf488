"""One child that is spoken to in lines, and that can be ended with all it started."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO
from uuid import uuid4

import psutil

from watchbill.system import processes

# Inherited by all that the child starts, so it finds even a job that has lost its parent.
MARKER = "WATCHBILL_CHAT"

_EXIT_SECONDS = 10.0
_STDERR_BYTES = 2000


class Process:
    def __init__(
        self, command: Sequence[str], directory: Path, environment: Mapping[str, str]
    ) -> None:
        self.would_linger = False
        """Whether it has work that it would wait for when its input ends."""
        self._mark = uuid4().hex
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self._incoming: SimpleQueue[bytes | None] = SimpleQueue()
        self._outgoing: SimpleQueue[bytes] = SimpleQueue()
        try:
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                cwd=directory,
                env={**environment, MARKER: self._mark},
                start_new_session=True,
            )
        except OSError:
            self._stderr.close()
            raise
        self._root = psutil.Process(self._child.pid)
        threading.Thread(target=self._read, args=[self._child.stdout], daemon=True).start()
        threading.Thread(target=self._write, args=[self._child.stdin], daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def send(self, line: bytes) -> None:
        """Never blocks, so a child that stops reading cannot outlast a deadline."""
        self._outgoing.put(line)

    def receive(self, timeout: float) -> bytes | None:
        """The next line, `b""` at the end of output, or `None` if neither came."""
        try:
            return self._incoming.get(timeout=max(timeout, 0))
        except Empty:
            return None

    def wake(self) -> None:
        """Make `receive` return now."""
        self._incoming.put(None)

    def last_words(self) -> str:
        """How the child ended, once its output has."""
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_EXIT_SECONDS)
        descriptor = self._stderr.fileno()
        start = max(0, os.fstat(descriptor).st_size - _STDERR_BYTES)
        said = os.pread(descriptor, _STDERR_BYTES, start).decode(errors="replace").strip()
        return f"(exit code {self._child.returncode}). {said}".strip()

    def close(self) -> None:
        """Let the child exit by itself. A job that it detached on purpose lives on."""
        self.send(b"")
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(0 if self.would_linger else _EXIT_SECONDS)
        if self.alive:
            processes.end_tree(self._root)
        self._release()

    def kill(self, grace: float = 3.0) -> None:
        """End the child and everything it started."""
        family = processes.descendants(self._root)
        if self.alive and not grace:
            self._child.kill()
        elif self.alive:
            processes.end_tree(self._root, grace)
        # A process can start another while it is being ended.
        for _ in range(5):
            if not (family := [*filter(processes.is_alive, family), *self._marked()]):
                break
            for member in family:
                with suppress(psutil.Error):
                    member.kill()
            processes.end_tree(family[-1], 1.0)
        self.send(b"")
        self._release()

    def _release(self) -> None:
        self._child.wait()
        self._stderr.close()

    def _marked(self) -> list[psutil.Process]:
        found, born = [], self._root.create_time()
        for process in map(processes.find, psutil.pids()):
            with suppress(psutil.Error, OSError):
                young = process is not None and process.create_time() >= born - 1
                if process and young and processes.variables(process).get(MARKER) == self._mark:
                    found.append(process)
        return found

    def _read(self, stdout: IO[bytes]) -> None:
        with stdout:
            for line in stdout:
                self._incoming.put(line)
        self._incoming.put(b"")

    def _write(self, stdin: IO[bytes]) -> None:
        with suppress(BrokenPipeError), stdin:
            while line := self._outgoing.get():
                stdin.write(line)
                stdin.flush()
