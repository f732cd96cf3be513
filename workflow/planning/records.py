"""Read what earlier jobs recorded."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from neurokan.files import read_json


def read_current(path: str) -> Any:
    """A JSON file that every job's planning asks for, read again only when it is rewritten."""
    status = Path(path).stat()
    return _read(str(path), status.st_mtime_ns, status.st_ino)


@lru_cache(maxsize=1)
def _read(path: str, *_version: int) -> Any:
    return read_json(Path(path))


def forget_incomplete(*stages: Path) -> None:
    """Drop a scan's records from the first that lists a missing file, so that those stages run again."""
    complete = True
    for record in filter(Path.exists, stages):
        complete = complete and all(Path(file).exists() for file in read_json(record)["files"])
        if not complete:
            record.unlink()
