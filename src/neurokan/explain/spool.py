"""A fold's maps stay on disk, and are mapped read-only: those of a large cohort would not fit in memory."""

import os
import struct
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np

from neurokan.space.volume import Array

_ZIP_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the two fields that follow it


def spooled(scans: Iterable[Mapping[str, Array]], folder: Path | None) -> dict[str, Array]:
    """Each name's arrays, stacked in a file of `folder` that lasts as long as they do."""
    with ExitStack() as opened:
        files = defaultdict[str, IO[bytes]](lambda: opened.enter_context(tempfile.TemporaryFile(dir=folder)))
        row_types = {}
        for scan in scans:
            for name, array in scan.items():
                files[name].write(array.tobytes())
                row_types[name] = np.dtype((array.dtype, array.shape))
        # Finding a file's length also flushes it.
        return {name: np.asarray(np.memmap(files[name], row, "r")) for name, row in row_types.items()}


def mapped(path: Path) -> dict[str, Array]:
    """What `np.savez` wrote. `np.load` cannot map that."""
    arrays = {}
    with path.open("rb") as file, zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            file.seek(member.header_offset)
            file.seek(sum(_ZIP_HEADER.unpack(file.read(_ZIP_HEADER.size))), os.SEEK_CUR)
            np.lib.format.read_magic(file)
            shape, by_columns, dtype = np.lib.format.read_array_header_1_0(file)
            array = np.memmap(file, dtype, "r", file.tell(), shape, "F" if by_columns else "C")
            arrays[member.filename.removesuffix(".npy")] = np.asarray(array)
    return arrays
