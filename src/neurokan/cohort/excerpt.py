"""Open a zip as if it listed only one folder. `zipfile` alone reads the whole list, however long."""

import io
import os
import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

_ENTRY_BYTES = 46  # before its name, extra fields and comment
_UTF8_NAME = 0x800


class Excerpt(NamedTuple):
    """The stretch of a zip's list from a folder's first entry to its last, in bytes of the file."""

    start: int
    stop: int
    prefix: int
    """What lies before the zip proper, and which its own offsets do not count."""
    zip_size: int


def listed_bytes(entry: zipfile.ZipInfo) -> int:
    name = entry.orig_filename.encode("utf-8" if entry.flag_bits & _UTF8_NAME else "cp437")
    return _ENTRY_BYTES + len(name) + len(entry.extra) + len(entry.comment)


@contextmanager
def open_excerpt(path: Path, excerpt: Excerpt | None) -> Iterator[zipfile.ZipFile]:
    """A zip that was replaced since the excerpt was found is opened whole."""
    with path.open("rb") as file:
        view = _EndingAfter(file, excerpt) if excerpt and excerpt.zip_size == path.stat().st_size else file
        with zipfile.ZipFile(view) as archive:
            yield archive


class _EndingAfter(io.RawIOBase):
    """The file up to the excerpt's end, and then a ZIP64 ending which says that the excerpt is the list."""

    def __init__(self, file: IO[bytes], excerpt: Excerpt) -> None:
        start, stop = excerpt.start - excerpt.prefix, excerpt.stop - excerpt.prefix
        self._file, self._stop, self._at = file, excerpt.stop, 0
        # `zipfile` needs no count of entries.
        self._ending = (
            struct.pack("<4sQ2H2L4Q", b"PK\6\6", 44, 45, 45, 0, 0, 0, 0, stop - start, start)
            + struct.pack("<4sLQL", b"PK\6\7", 0, stop, 1)
            + struct.pack("<4s18x", b"PK\5\6")
        )

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._stop + len(self._ending))[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._at)
        data = self._file.read(max(0, min(len(buffer), self._stop - self._at)))
        data += self._ending[max(0, self._at + len(data) - self._stop) :][: len(buffer) - len(data)]
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
