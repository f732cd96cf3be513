"""Digests of code and data. As a job's params, they re-run it when content changes, and only then."""

import ast
import hashlib
import os
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from neurokan.cohort.listing import PICTURE_SUFFIXES, SIDECAR_SUFFIXES, ends_with, files_on_disk, may_be_dicom
from neurokan.cohort.machine import NOT_THERE
from neurokan.files import write_text
from planning.package import PACKAGE, SCRIPTS

_CACHE = Path("work/digests")
_ZIP_END_BYTES = 2**24
# A job gets the values of the settings that it uses, so their declaration need not count.
_UNTRACKED = PACKAGE / "config" / "settings.py"


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:20]


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest(script: str) -> str:
    """Covers the script, the modules that it imports however indirectly, and files named like them."""
    files, pending = set(), {SCRIPTS / f"{script}.py"}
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


def _content_digest(key: object, files: list[Path]) -> str:
    """The files are read again only when a size or time changes."""
    stamp = _digest((str(file), (s := file.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for file in files)
    remembered = _CACHE / _digest([key])
    known_stamp, _, digest = (remembered.read_text() if remembered.exists() else "").partition(" ")
    if known_stamp != stamp:
        digest = _digest(
            _zip_digest(file) if ends_with(file.name, ".zip") else _file_digest(file) for file in files
        )
        write_text(remembered, f"{stamp} {digest}")
    return digest


def _zip_digest(path: Path) -> str:
    """Of its size and its end, where it lists its members' checksums. That spares reading many gigabytes."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _ZIP_END_BYTES))
        return _digest([size, hashlib.sha256(file.read()).hexdigest()])


def source_digest(source: dict[str, Any], root: Path) -> str:
    """Of one image, given as the cohort's index lists it."""
    parts = [source["ending"]]
    for place in source["places"]:
        path = root / place["path"]
        if place["archive"]:
            parts.append(place["checksum"])
            continue
        try:
            if path.is_dir():
                files = sorted(file for file in path.iterdir() if may_be_dicom(file.name) and file.is_file())
            else:
                pair = path.suffix in (".hdr", ".img")
                files = [path.with_suffix(".hdr"), path.with_suffix(".img")] if pair else [path]
                parts.append(path.name if pair else path.suffix)  # which decides how the file is read
            parts.append(_content_digest(str(path), files))
        except NOT_THERE:
            parts.append("unreadable")  # the scan's job records why
    return _digest(parts)


def listing_digest(source: Path) -> str:
    """Of the names under an input, and of the content of what the cohort is read from."""
    files = files_on_disk(source)
    suffixes = (*SIDECAR_SUFFIXES, *PICTURE_SUFFIXES, ".zip")
    read = [file.root / file.path for file in files if ends_with(file.name, suffixes)]
    read = [path for path in (read if source.is_dir() else [source]) if os.access(path, os.R_OK)]
    names = [source.resolve().name, *(file.path for file in files)]
    return _digest([*names, _content_digest(["listing", str(source)], read)])


def slices_digest(scans: Iterable[dict[str, Any]], root: Path) -> str:
    """Of all the slice images on disk together. The index has the checksums of those in zips."""
    places = (scan["candidates"][0]["places"][0] for scan in scans)
    files = [root / place["path"] for place in places if not place["archive"]]
    return _content_digest(
        ["slices", str(root)], [file for file in files if file.is_file() and os.access(file, os.R_OK)]
    )


def backbone_digest(folder: Path, name: str) -> str:
    paths = (file.path for file in files_on_disk(folder) if file.name.endswith(".safetensors"))
    return _content_digest(
        ["backbone", name], [folder / path for path in paths if name in path or path == "model.safetensors"]
    )


def weights_digest(folder: Path) -> str:
    files = [
        folder / file.path
        for file in files_on_disk(folder)
        if file.name.endswith((".pth", ".json", ".safetensors"))
    ]
    return _content_digest(["weights", str(folder)], files)


def network_digest(experiment: dict[str, Any]) -> str:
    """Of a user's module, or of their whole package, where this host can see it."""
    top, *inside = re.split("[.:]", experiment["network"])
    found = inside and PathFinder.find_spec(top, [*sys.path, *filter(None, [experiment["folder"]])])
    if not found:
        return ""
    files = [
        file
        for folder in found.submodule_search_locations or []
        for file in sorted(Path(folder).rglob("*.py"))
    ]
    return _content_digest(["network", top], files or [Path(str(found.origin))])
