"""Read what earlier jobs recorded."""

from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any

from neurokan.files import read_json


def read_current(path: str) -> Any:
    """A JSON file that every job's planning asks for, read again only when it is rewritten."""
    status = Path(path).stat()
    return _read(str(path), status.st_mtime_ns, status.st_ino)


@lru_cache(maxsize=2)
def _read(path: str, *_version: int) -> Any:
    return read_json(Path(path))


def read_cohort(path: str) -> Any:
    index = read_current(path)
    if "scans_by_label" not in index:
        index["scans_by_label"] = Counter(
            index["labels"][scan["subject"]] for scan in index["scans"].values()
        )
    return index


def forget_incomplete(*stages: Path) -> None:
    """Drop a scan's records from the first that is out of date, so that those stages run again."""
    complete = True
    for record in filter(Path.exists, stages):
        if not (complete := complete and _is_current(read_json(record))):
            record.unlink()


def _is_current(record: dict[str, Any]) -> bool:
    suspects = ((Path(file), time) for file, time in record.get("suspects", {}).items())
    replaced = any(file.exists() and file.stat().st_mtime_ns != time for file, time in suspects)
    return not replaced and all(Path(file).exists() for file in record["files"])
