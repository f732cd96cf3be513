"""The scans in any other folder of NIfTI files and DICOM series, and whose they are."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from neurokan.cohort.layouts.image import Image
from neurokan.cohort.listing import (
    VOLUME_SUFFIXES,
    ZIP_DAMAGE,
    File,
    Member,
    ends_with,
    may_be_dicom,
    member_path,
)
from neurokan.cohort.names import person_key
from neurokan.cohort.tasks import CONTROL_NAMES, label_key

# Not a bare `T2`, which may be a second visit, nor FreeSurfer's `brainmask`, which is a T1.
_NOT_T1 = re.compile(r"(^|[-_. ])(t2w|flair|dwi|bold|mask|d?seg)$", re.IGNORECASE)


class LabelFolders:
    """A folder named like one of `labels` gives a label, and so do the folders beside it."""

    def __init__(self, paths: Iterable[str], labels: Collection[str]) -> None:
        keys = set(map(label_key, [*labels, *CONTROL_NAMES]))
        folders = {
            tuple(path.split("/")[:depth]) for path in paths for depth in range(1, path.count("/") + 1)
        }
        self._above = {folder[:-1] for folder in folders if label_key(folder[-1]) in keys}

    def depth(self, names: Sequence[str]) -> int:
        """Which of a path's names is its label; -1 if none is."""
        return next((at for at in range(len(names) - 1) if tuple(names[:at]) in self._above), -1)


def find_loose(files: Sequence[File], labels: Collection[str], people: Collection[str]) -> list[Image]:
    """An image for each volume, and for each folder that holds DICOM files.

    The subject is the first name in the path whose key is among `people`, or else the first below the
    label's folder. With neither, it is the scan's own name, unless those repeat.
    """
    # Zips and Analyze files that lie beside scans are most likely where those came from.
    unpacked = [file for file in files if not isinstance(file, Member) and not ends_with(file.name, ".hdr")]
    found = _scans(unpacked) or _scans(files)
    label_folders = LabelFolders(found, labels)
    own_names = {
        path: _without_extension(path.rpartition("/")[2]) or found[path][0].root.resolve().name
        for path in sorted(found)
    }
    names_differ = len(set(own_names.values())) == len(found)
    images = []
    for path, own_name in own_names.items():
        names = [*path.split("/")[:-1], own_name]
        label_at = label_folders.depth(names)
        unlisted_at = len(names) - 1 if label_at < 0 and names_differ else label_at + 1
        subject_at = next((at for at, name in enumerate(names) if person_key(name) in people), unlisted_at)
        label = names[label_at] if 0 <= label_at < subject_at else ""
        session = "_".join(names[subject_at + 1 :])
        unusable = "not a T1 scan, by its name" if _NOT_T1.search(own_name) else ""
        images.append(
            Image(names[subject_at], session, path or ".", found[path], label=label, unusable=unusable)
        )
    return images


def with_paths(files: Sequence[File]) -> Iterator[tuple[str, File]]:
    several_zips = len({file.archive for file in files if isinstance(file, Member)}) > 1
    for file in files:
        yield _in_own_folder(file) if several_zips and isinstance(file, Member) else file.path, file


def _scans(files: Sequence[File]) -> dict[str, list[File]]:
    found: dict[str, list[File]] = {}
    for path, file in with_paths(files):
        folder = path.rpartition("/")[0]
        if ends_with(file.name, VOLUME_SUFFIXES):
            found[path] = [file]
        elif folder not in found and may_be_dicom(file.name) and _is_dicom(file):
            found[folder] = [file]
    return found


def _in_own_folder(file: Member) -> str:
    """As if each zip were unpacked into a folder of its name, which may be a subject's or a label's."""
    folder, inside = file.archive[: -len(".zip")], member_path(file.entry)
    return f"{folder}/{inside.removeprefix(folder.rpartition('/')[2] + '/')}"


def _is_dicom(file: File) -> bool:
    if ends_with(file.name, ".dcm"):  # if it is damaged, the scan's job says so
        return True
    with suppress(FileNotFoundError, *ZIP_DAMAGE), file.open() as stream:
        return stream.read(132)[128:] == b"DICM"
    return False


def _without_extension(name: str) -> str:
    return next((name[: -len(suffix)] for suffix in VOLUME_SUFFIXES if ends_with(name, suffix)), name)
