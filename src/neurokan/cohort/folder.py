"""Find the scans in a folder of NIfTI files and DICOM series, and whose they are."""

from collections.abc import Collection
from itertools import groupby
from pathlib import Path

from pydicom.misc import is_dicom

from neurokan.cohort.listing import NIFTI_SUFFIXES, images_root, is_nifti, list_files
from neurokan.cohort.table import Row
from neurokan.cohort.tasks import CONTROL_NAMES, label_key, name_key
from neurokan.errors import InputError


def find_scans(images: Path, labels: Collection[str], subjects: Collection[str]) -> list[Row]:
    """A row for each NIfTI file, and for each folder that holds DICOM files.

    A folder named like one of `labels` gives a label, and so do the folders beside it. The subject is the
    first name in the path that is among `subjects`, or else the first below the label's folder. With
    neither, it is the scan's own name, unless those repeat.
    """
    root = images_root(images)
    files = list_files(images) if images.is_dir() else [Path(images.name)]
    found = list(filter(is_nifti, files))
    for folder, inside in groupby((file for file in files if not is_nifti(file)), lambda file: file.parent):
        if any(_is_dicom_image(root / file) for file in inside):
            found.append(folder)
    if not found:
        raise InputError(f"{images} holds no NIfTI file and no DICOM series. Unpack any archives in it.")
    label_keys, subject_keys = set(map(label_key, [*labels, *CONTROL_NAMES])), set(map(name_key, subjects))
    above_labels = {up.parent for path in found for up in path.parents if label_key(up.name) in label_keys}
    own_names = {path: _without_extension(path.name) or root.resolve().name for path in sorted(found)}
    names_differ = len(set(own_names.values())) == len(found)
    rows = []
    for path, own_name in own_names.items():
        names = [*path.parent.parts, own_name]
        label_at = next((at for at in range(len(names) - 1) if Path(*names[:at]) in above_labels), -1)
        unlisted_at = len(names) - 1 if label_at < 0 and names_differ else label_at + 1
        subject_at = next(
            (at for at, name in enumerate(names) if name_key(name) in subject_keys), unlisted_at
        )
        rows.append(
            {
                "subject": names[subject_at],
                "session": "_".join(names[subject_at + 1 :]),
                "image": path.as_posix(),
                "label": names[label_at] if 0 <= label_at < subject_at else "",
            }
        )
    return rows


def _is_dicom_image(path: Path) -> bool:
    return path.name.upper() != "DICOMDIR" and path.is_file() and is_dicom(path)


def _without_extension(name: str) -> str:
    return next((name[: -len(suffix)] for suffix in NIFTI_SUFFIXES if name.lower().endswith(suffix)), name)
