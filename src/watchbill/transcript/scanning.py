"""Reading a transcript as a stream."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from watchbill.transcript.lines import Damage, DamageKind, Piece, decode_line
from watchbill.transcript.recovery import recover

Source = Path | bytes | Callable[[], BinaryIO]
"""A file, its content, or a function that opens it."""

LONGEST_LINE = 256 * 2**20
_CHUNK = 2**20


def open_source(source: Source) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    return source() if callable(source) else open(source, "rb", buffering=2**16)


def scan(
    source: Source, offset: int = 0, number: int = 1, *, growing: bool = False
) -> Iterator[Piece]:
    """Every piece from byte `offset` on, where line `number` starts.

    With `growing`, a last line that has no line end is left for the next scan, which starts at
    the `end` of the last piece and the `number` after it.
    """
    with open_source(source) as file:
        if offset:
            file.seek(offset)
        while raw := file.readline(_CHUNK):
            size, ended = len(raw), raw[-1] == 0x0A
            if size == _CHUNK and not ended:
                raw, size, ended = _long_line(file, raw)
            if growing and not ended:
                return
            if not raw:
                yield Damage(DamageKind.TOO_LONG, number, offset, offset + size)
            elif line := decode_line(raw, number, offset):
                yield line
            else:
                yield from recover(raw, number, offset)
            offset += size
            number += 1


def _long_line(file: BinaryIO, chunk: bytes) -> tuple[bytes, int, bool]:
    """The line, or nothing if it is too long; its size; and whether it has a line end."""
    # Where the file can go back, the line is measured first, so one too long is never held.
    start = file.tell() - len(chunk) if file.seekable() else None
    held, size = [chunk], len(chunk)
    while not chunk.endswith(b"\n") and (chunk := file.readline(_CHUNK)):
        size += len(chunk)
        if start is None and size <= LONGEST_LINE:
            held.append(chunk)
    ended = chunk.endswith(b"\n")
    if size > LONGEST_LINE:
        return b"", size, ended
    if start is None:
        return b"".join(held), size, ended
    file.seek(start)
    return file.read(size), size, ended
