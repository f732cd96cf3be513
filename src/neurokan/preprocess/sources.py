"""Read the first of a visit's candidates that converts, wherever its files lie."""

import posixpath
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from neurokan.cohort.excerpt import open_excerpt
from neurokan.cohort.listing import (
    VOLUME_SUFFIXES,
    ZIP_DAMAGE,
    ends_with,
    may_be_dicom,
    member_path,
    require_readable,
)
from neurokan.cohort.machine import NOT_THERE, raise_machine_fault
from neurokan.cohort.source import Place, Source
from neurokan.errors import ScanError
from neurokan.preprocess.read import MISSING, read_scan
from neurokan.preprocess.records import Record
from neurokan.preprocess.series import check_files
from neurokan.space.volume import Volume

_NEVER_SEEN = -1


def read_first(candidates: Sequence[Source], root: Path, record: Record) -> Volume:
    """Note in `record` why any were passed over. If all fail, the first one's reason is the scan's."""
    root.stat()  # a machine that lacks the whole folder is at fault
    for source in candidates:
        try:
            with tempfile.TemporaryDirectory() as folder:
                scan = read_scan(_gathered(source, root, Path(folder)))
        except ScanError as error:
            record.passed_over.append(str(error))
            if isinstance(error.__cause__, ZIP_DAMAGE):  # a sound copy would list the same checksums
                archives = [root / place.archive for place in source.places if place.archive]
                record.suspects |= {archive: archive.stat().st_mtime_ns for archive in archives}
            elif isinstance(error.__cause__, FileNotFoundError) and not source.places[0].archive:
                record.suspects[Path(error.__cause__.filename)] = _NEVER_SEEN  # perhaps only from here
        else:
            record.source_sha256 = scan.reoriented().sha256()
            record.shape, record.affine = list(scan.data.shape), scan.affine.tolist()
            record.synthetic = scan.synthetic
            return scan
    raise ScanError(record.passed_over[0])


def _gathered(source: Source, root: Path, scratch: Path) -> Path:
    """The volume's file, or `scratch` filled with the series' slices."""
    first = source.places[0]
    if ends_with(first.path, VOLUME_SUFFIXES) and first.archive:
        _unpack(root, first, "", scratch)
        return scratch / posixpath.basename(first.path)
    for place in source.places:
        if place.archive:
            _unpack(root, place, source.ending, scratch)
        elif (files := _slices_in(root / place.path, source.ending)) is None:
            return root / place.path
        else:
            for file in files:
                if not (scratch / file.name).exists():
                    (scratch / file.name).symlink_to(file.absolute())
    return scratch


def _slices_in(path: Path, ending: str) -> list[Path] | None:
    """None if it is no folder."""
    try:
        if not path.is_dir():
            return None
        return [file for file in path.iterdir() if _is_slice(file.name, ending) and file.is_file()]
    except NOT_THERE as error:
        raise ScanError(MISSING) from error


def _is_slice(name: str, ending: str) -> bool:
    return may_be_dicom(name) and name.endswith(ending)


def _unpack(root: Path, place: Place, ending: str, scratch: Path) -> None:
    """Only a member's last name is used, and never a link, so nothing lands outside `scratch`."""
    try:
        with open_excerpt(root / place.archive, place.excerpt) as archive:
            members = dict(_members(archive, place.path, ending))
            # `zipfile` stops at a member's declared size, so a false one gains nothing.
            check_files([entry.file_size for entry in members.values()])
            for name, entry in members.items():
                if not (scratch / name).exists():
                    require_readable(entry, root / place.archive)
                    with archive.open(entry) as packed, (scratch / name).open("xb") as unpacked:
                        shutil.copyfileobj(packed, unpacked)
    except ZIP_DAMAGE as error:
        raise_machine_fault(error)
        raise ScanError(f"{posixpath.basename(place.archive)} is damaged; download it again") from error


def _members(archive: zipfile.ZipFile, path: str, ending: str) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    volume = {path, f"{path[:-4]}.img"} if ends_with(path, VOLUME_SUFFIXES) else set()
    for entry in archive.infolist():
        folder, name = posixpath.split(member := member_path(entry))
        if member in volume or (folder == path and _is_slice(name, ending) and not entry.is_dir()):
            yield name, entry
