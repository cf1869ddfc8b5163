"""Wipe the unused middle of the pages in a SQLite file.

`secure_delete` overwrites a row where it lies when it is deleted. But when SQLite packs a page
anew, the old bytes stay between the page's list of rows and the rows themselves, so a deleted row
can have left a copy there. No statement but VACUUM, which rewrites the whole file, reaches it.
SQLite never reads those bytes. The layout is that of "B-tree Pages" in its file format.
"""

import os
import struct
from collections.abc import Iterable
from pathlib import Path

_HEADER = struct.Struct(">B2xHH")  # the kind of page, its number of cells, and where they begin
_INTERIOR, _LEAF = (2, 5), (10, 13)


class Pages:
    """For one thread at a time. Keep it open as long as any connection to the database.

    Closing a file drops all the locks that the process holds on it, and so SQLite's too.
    """

    def __init__(self, path: Path, page_size: int) -> None:
        self._file, self._size = path.open("r+b", buffering=0), page_size

    def under(self, root: int) -> list[int]:
        """The numbers of a tree's pages. The file must be complete, and stand still."""
        found, level = [root], [root]
        while self._read(level[0])[0] in _INTERIOR:  # all leaves lie equally deep
            level = [child for number in level for child in _children(self._read(number))]
            found += level
        return found

    def with_leftovers(self, numbers: Iterable[int]) -> set[int]:
        """This only reads, so the file may change meanwhile."""
        blank = bytes(self._size)
        return {n for n in sorted(numbers) if not blank.startswith(_middle(self._read(n))[1])}

    def wipe(self, numbers: Iterable[int]) -> None:
        """Of pages that `under` gave since the file last changed."""
        for number in numbers:
            start, unused = _middle(self._read(number))
            self._file.seek((number - 1) * self._size + start)
            self._file.write(bytes(len(unused)))
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()

    def _read(self, number: int) -> bytes:
        self._file.seek((number - 1) * self._size)
        return self._file.read(self._size)


def _children(page: bytes) -> list[int]:
    """A cell begins with its child's number, and the header holds that of the last child."""
    cells = struct.unpack_from(f">{_HEADER.unpack_from(page)[1]}H", page, 12)
    return [int.from_bytes(page[offset : offset + 4]) for offset in (*cells, 8)]


def _middle(page: bytes) -> tuple[int, bytes]:
    """Where the unused bytes begin, and what they hold."""
    kind, cells, end = _HEADER.unpack_from(page)
    if kind not in (*_INTERIOR, *_LEAF):
        return 0, b""
    start = (8 if kind in _LEAF else 12) + 2 * cells
    return start, page[start : end or len(page)]
