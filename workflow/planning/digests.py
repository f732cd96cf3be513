"""Digests of code and data. As a job's params, they re-run it when content changes, and only then."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from neurokan.cohort.listing import is_visible, list_files
from neurokan.files import write_text
from planning.package import PACKAGE

_CACHE = Path("work/digests")
# A job gets the values of the settings that it uses, so their declaration need not count.
_UNTRACKED = PACKAGE / "config" / "settings.py"


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:20]


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_digest(script: Path) -> str:
    """Covers the script, the modules that it imports however indirectly, and files named like them."""
    files, pending = set(), {script}
    while pending:
        files |= pending
        pending = {module for file in pending for module in _imports(file)} - files - {_UNTRACKED}
    files |= {twin for file in files for twin in file.parent.glob(f"{file.stem}.*")}
    return _digest(sorted(map(_file_digest, files)))


@cache
def _imports(file: Path) -> set[Path]:
    names = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    stems = [PACKAGE.parent.joinpath(*name.split(".")) for name in names if name.split(".")[0] == "neurokan"]
    return {
        path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()
    }


def content_digest(source: Path) -> str:
    """Of a file, or of the files in a DICOM folder. They are read again only when a size or time changes."""
    try:
        files = [source]
        if source.is_dir():
            files = sorted(path for path in source.iterdir() if is_visible(path.name) and path.is_file())
        stamp = _digest(
            (file.name, (s := file.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for file in files
        )
        remembered = _CACHE / _digest([str(source)])
        known_stamp, _, digest = (remembered.read_text() if remembered.exists() else "").partition(" ")
        if known_stamp == stamp:
            return digest
        digest = _digest(sorted(map(_file_digest, files)))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return "unreadable"  # the scan's job records why
    write_text(remembered, f"{stamp} {digest}")
    return digest


def listing_digest(images: Path) -> str:
    """Of the names in a folder of scans, or of a single file's name and content."""
    if images.is_dir():
        return _digest([images.resolve().name, *map(str, list_files(images))])
    return _digest([images.name, content_digest(images)])
