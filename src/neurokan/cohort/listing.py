"""The files under an input folder or in its zips. The Snakefile calls this, so it imports nothing heavy."""

import os
import posixpath
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from neurokan.cohort.excerpt import Excerpt, listed_bytes
from neurokan.cohort.machine import raise_machine_fault
from neurokan.errors import InputError
from neurokan.limits import MAX_ZIP_LIST_GB, MAX_ZIP_MEMBERS

NIFTI_SUFFIXES = (".nii.gz", ".nii")
VOLUME_SUFFIXES = (*NIFTI_SUFFIXES, ".hdr")
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
SIDECAR_SUFFIXES = (*TABLE_SUFFIXES, ".json", ".xml")
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)
_OTHERS = (".img", ".zip", "dicomdir", "thumbs.db", "desktop.ini")
_NOT_DICOM = (*VOLUME_SUFFIXES, *PICTURE_SUFFIXES, *SIDECAR_SUFFIXES, *_OTHERS)
# Of bzip2 and LZMA, `zipfile` unpacks gigabytes to return a few bytes.
_READABLE = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ENCRYPTED = 1


@dataclass(frozen=True)
class File:
    root: Path
    path: str
    """From `root`, with forward slashes. For a zip's member, as if the zip were unpacked where it lies."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def size(self) -> int:
        return (self.root / self.path).stat().st_size

    def open(self) -> IO[bytes]:
        return (self.root / self.path).open("rb")

    def __str__(self) -> str:
        return str(self.root / self.path)


@dataclass(frozen=True)
class Member(File):
    archive: str
    opened: zipfile.ZipFile
    entry: zipfile.ZipInfo
    checksum: int
    """Of a NIfTI file or a picture; for any other, of its whole folder."""
    excerpt: Excerpt

    @property
    def size(self) -> int:
        return self.entry.file_size

    def open(self) -> IO[bytes]:
        require_readable(self.entry, self.root / self.archive)
        return self.opened.open(self.entry)

    def __str__(self) -> str:
        return f"{member_path(self.entry)} in {self.root / self.archive}"


def ends_with(name: str, suffixes: str | tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes)


def is_visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name != "__MACOSX"


def may_be_dicom(name: str) -> bool:
    return is_visible(name) and not ends_with(name, _NOT_DICOM)


def image_ending(name: str) -> str:
    """`_I123.dcm` for a slice that ADNI named after its image, else nothing."""
    _, mark, tail = name.rpartition("_I")
    return mark + tail if mark and tail[:-4].isdigit() else ""


def images_root(images: Path) -> Path:
    """The folder that the cohort's `image` paths start from."""
    return images if images.is_dir() else images.parent


def member_path(entry: zipfile.ZipInfo) -> str:
    return posixpath.normpath(entry.filename.replace("\\", "/")).lstrip("/")


def require_readable(entry: zipfile.ZipInfo, archive: Path) -> None:
    if entry.flag_bits & _ENCRYPTED or entry.compress_type not in _READABLE:
        raise InputError(f"{archive} is encrypted, or compressed in an unusual way. Unpack it yourself.")


def list_files(source: Path) -> tuple[list[File], InputError | None]:
    """As `files_on_disk`, then the members of the zips among them; and the fault of any unreadable zip."""
    files, fault = files_on_disk(source), None
    for file in [file for file in files if ends_with(file.name, ".zip")]:
        try:
            files += _members(file)
        except InputError as error:
            fault = error
    return files, fault


def files_on_disk(source: Path) -> list[File]:
    """Visible files in a fixed order, with one `.dcm` slice for its series. A link is followed once."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be listed ({error.strerror}). Fix that, or move it out.")

    if not source.is_dir():
        return [File(source.parent, source.name)]
    found: list[File] = []
    seen = set()
    for folder, subfolders, names in os.walk(source, followlinks=True, onerror=refuse):
        status = os.stat(folder)  # noqa: PTH116  (a Path for each folder would double the time)
        first_visit = (status.st_dev, status.st_ino) not in seen
        seen.add((status.st_dev, status.st_ino))
        subfolders[:] = sorted(filter(is_visible, subfolders)) if first_visit else []
        if first_visit and names:
            relative = os.path.relpath(folder, source)
            prefix = "" if relative == "." else f"{relative}/"
            found += [File(source, prefix + name) for name in _thinned(names)]
    return found


def _thinned(names: Collection[str]) -> list[str]:
    """A download can hold millions of slices, and one of each series says all that their names can."""
    slices = [name for name in names if name[-4:] == ".dcm" and name[0] != "."]
    kept = (
        [name for name in names if name[-4:] != ".dcm" and is_visible(name)]
        if len(slices) < len(names)
        else []
    )
    while slices:
        kept.append(min(slices))
        ending = image_ending(kept[-1])
        slices = [name for name in slices if not name.endswith(ending)]
    return sorted(kept)


def _list_offset(file: File) -> int:
    """Refuses a list that is too long. `zipfile` loads it whole, and has no public way to ask first."""
    with file.open() as stream:
        end = zipfile._EndRecData(stream)  # type: ignore[attr-defined]
    count, size, offset = end[4:7] if end else (0, 0, 0)
    if count > MAX_ZIP_MEMBERS or size > MAX_ZIP_LIST_GB * 1e9:
        raise InputError(
            f"{file} is above the limit of {MAX_ZIP_MEMBERS:,} files in a zip, or of {MAX_ZIP_LIST_GB} GB "
            "for their list. Unpack it, or download it in parts."
        )
    return offset


def _members(file: File) -> Iterator[Member]:
    try:
        list_offset = _list_offset(file)
        opened = zipfile.ZipFile(file.root / file.path)
    except (zipfile.BadZipFile, OSError) as error:
        raise_machine_fault(error)
        raise InputError(f"{file} cannot be read as a zip ({error}). Download it again.") from error
    folders: dict[str, dict[str, zipfile.ZipInfo]] = defaultdict(dict)
    starts: dict[str, int] = {}
    stops, stop = {}, opened.start_dir
    for entry in opened.infolist():
        start, stop = stop, stop + listed_bytes(entry)
        if not entry.is_dir():
            folder, _, name = member_path(entry).rpartition("/")
            folders[folder][name], stops[folder] = entry, stop
            starts.setdefault(folder, start)
    prefix, size = opened.start_dir - list_offset, file.size
    # Members are opened by their entry, so the zip need not remember all the others.
    opened.filelist, opened.NameToInfo = [], {}
    for folder, entries in sorted(folders.items()):
        if all(map(is_visible, folder.split("/"))):  # which `..` is not
            together = sum(entry.CRC for entry in entries.values())
            excerpt = Excerpt(starts[folder], stops[folder], prefix, size)
            for name in _thinned(entries):
                whole = ends_with(name, NIFTI_SUFFIXES + PICTURE_SUFFIXES)
                checksum = entries[name].CRC if whole else together
                path = posixpath.join(file.folder, folder, name)
                yield Member(file.root, path, file.path, opened, entries[name], checksum, excerpt)
