"""A workbook's cells as text.

calamine fills in all that lies before a sheet's last cell, and aborts when memory runs out. So this file
reads the workbook in a process of its own, under a cap, and imports nothing from the package.
"""

import io
import json
import os
import resource
import signal
import subprocess
import sys
import zipfile
import zlib

from python_calamine import CalamineError, CalamineWorkbook

Sheets = list[list[list[str]]]

_UNREADABLE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def read_workbook(content: bytes, max_cells: int, max_bytes: int) -> Sheets | None:
    """None if it has more cells, or takes more bytes, unpacked or in memory. ValueError if it is damaged."""
    command = [sys.executable, "-P", __file__, str(max_cells), str(max_bytes)]
    result = subprocess.run(command, input=content, capture_output=True, check=False)
    if result.returncode == -signal.SIGABRT:
        return None
    result.check_returncode()
    if isinstance(found := json.loads(result.stdout), str):
        raise ValueError(found)
    return found


def _unpacks_to_more(content: bytes, max_bytes: int) -> bool:
    """The bytes are counted, since calamine reads on past the sizes that the zip declares."""
    if not content.startswith(b"PK"):
        return False
    archive = zipfile.ZipFile(io.BytesIO(content))
    for entry in archive.infolist():
        entry.file_size = sys.maxsize
        with archive.open(entry) as member:
            while chunk := member.read(2**20):
                if (max_bytes := max_bytes - len(chunk)) < 0:
                    return True
    return False


def _sheets(content: bytes, max_cells: int) -> Sheets | None:
    def text(cell: object) -> str:
        return f"{cell:.15g}" if isinstance(cell, float) else str(cell)

    book, sheets = CalamineWorkbook.from_filelike(io.BytesIO(content)), []
    for name in book.sheet_names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        row, column = sheet.end or (0, 0)
        if (max_cells := max_cells - (row + 1) * (column + 1)) < 0:
            return None
        sheets.append([list(map(text, cells)) for cells in sheet.to_python(skip_empty_area=False)])
    return sheets


def _main(max_cells: int, max_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":  # macOS refuses any cap this low
        _, hard = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (min(max_bytes, hard) if hard > 0 else max_bytes, hard))
    content = sys.stdin.buffer.read()
    try:
        print(json.dumps(None if _unpacks_to_more(content, max_bytes) else _sheets(content, max_cells)))
    except _UNREADABLE as error:
        print(json.dumps(None if "limit exceeded" in str(error) else str(error)))
    except BaseException as error:  # a panic has no class to import
        if not isinstance(error, MemoryError) and "pointer is null" not in str(error):
            raise
        os.abort()  # as calamine does


if __name__ == "__main__":
    _main(*map(int, sys.argv[1:]))
