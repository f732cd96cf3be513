"""Slice images in class folders: their labels, and whose they are."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from neurokan.cohort.clinical.find import Clinical
from neurokan.cohort.index import BY_FOLDERS, BY_IDS, BY_LIKENESS, BY_NOTHING, BY_TABLE
from neurokan.cohort.layouts.folder import LabelFolders, with_paths
from neurokan.cohort.layouts.image import Image
from neurokan.cohort.layouts.slice_tables import listed_subjects
from neurokan.cohort.likeness import Untrustworthy, group_by_likeness
from neurokan.cohort.listing import PICTURE_SUFFIXES, File, Member, ends_with
from neurokan.cohort.names import person_key, subject_in_path
from neurokan.cohort.tasks import label_key, stage_named
from neurokan.errors import InputError

# Such folders are passed over: nothing says that they keep people apart.
_PARTS = ("train", "training", "test", "testing", "val", "valid", "validation")


def find_pictures(files: Sequence[File]) -> list[Image]:
    """Each with its path as its subject. Those in a zip count unless they are also unpacked."""
    pictures = [file for file in files if ends_with(file.name, PICTURE_SUFFIXES)]
    unpacked = {
        (file.name, file.size)
        for file in pictures
        if not isinstance(file, Member) and os.access(str(file), os.R_OK)
    }
    used = [
        file for file in pictures if not isinstance(file, Member) or (file.name, file.size) not in unpacked
    ]
    return [Image(path, "", path, [file]) for path, file in with_paths(used)]


def in_class_folders(images: list[Image], labels: Collection[str]) -> bool:
    _label(images, labels, guess=False)
    return len({image.label for image in images} - {""}) > 1


def slices_with_subjects(
    source: Path,
    images: list[Image],
    files: Sequence[File],
    labels: Collection[str],
    clinical: Clinical,
    strict: bool,
) -> str:
    """Give the images their labels and subjects, and say what told those. Any table among `files` may.

    If `strict`, as training must be, an image of unknown subject is unusable; if not, it is its own.
    """
    below = _label(images, labels, guess=strict and not clinical.charts)
    subjects, told_by, lack = _declared(images, files, below, clinical.charts)
    try:
        groups, faults = group_by_likeness(images)
    except Untrustworthy as cause:
        if strict and not subjects:
            raise InputError(
                f"The names in {source} do not say whose each slice is, and their likeness cannot tell: "
                f"{cause}. Without that, a person would be in both training and test data. Give a table "
                "with the columns subject and image as `clinical`."
            ) from cause
        groups, faults = {}, {}
    if not subjects:
        subjects, told_by, lack = groups, BY_LIKENESS if groups else BY_NOTHING, "like no other image"
    elif (joined := _joined(subjects, groups)) != subjects:
        subjects, told_by = joined, f"{told_by}, joined where their images are plainly of one brain"
    for image in images:
        image.subject = subjects.get(image.path, image.path)
        image.unusable = faults.get(image.path, lack) if strict and image.path not in subjects else ""
    return told_by


def _declared(
    images: list[Image], files: Sequence[File], below: dict[str, str], people: Collection[str]
) -> tuple[dict[str, str], str, str]:
    """The subject of each path, what told them, and what the other paths lack."""
    if by_table := listed_subjects(images, files):
        return by_table, BY_TABLE, "not in the table of images"
    by_id = {image.path: found for image in images if (found := subject_in_path(image.path))}
    if 2 * len(by_id) > len(images):
        return by_id, BY_IDS, "no subject's id is in its name"
    charted = {
        image.path: name
        for image in images
        for name in image.path.split("/")[:-1]
        if person_key(name) in people
    }
    return (
        next((one for one in (charted, below) if _look_like_people(one, images)), {}),
        BY_FOLDERS,
        "not in a subject's folder",
    )


def _joined(subjects: dict[str, str], groups: dict[str, str]) -> dict[str, str]:
    """Names may stand for visits or slices. Those that share a group become the first of them."""
    same = DisjointSet(subjects.values())
    first_in: dict[str, str] = {}
    for path in subjects.keys() & groups.keys():
        same.merge(subjects[path], first_in.setdefault(groups[path], subjects[path]))
    first = {subject: least for subset in same.subsets() for least in [min(subset)] for subject in subset}
    return {path: first[subject] for path, subject in subjects.items()}


def _label(images: list[Image], labels: Collection[str], guess: bool) -> dict[str, str]:
    """Label each image by its class folder, and return the folder below that, where it has one."""
    names = {image.path: image.path.split("/") for image in images}
    folders = {name for own in names.values() for name in own[:-1]}
    label_folders = LabelFolders(names, [*labels, *filter(stage_named, folders)])
    depths = {path: label_folders.depth(own) for path, own in names.items()}
    if guess and max(depths.values()) < 0:  # the first level at which the folders differ
        names = {path: _without_parts(own) for path, own in names.items()}
        levels = zip(*(own[:-1] for own in names.values() if own[:-1]), strict=False)
        first = next((at for at, level in enumerate(levels) if len(set(level)) > 1), -1)
        depths = {path: first if len(own) > first + 1 else -1 for path, own in names.items()}
    below: dict[str, str] = {}
    for image in images:
        if (at := depths[image.path]) >= 0 and label_key(names[image.path][at]) not in _PARTS:
            image.label, *deeper, _ = _without_parts(names[image.path][at:])
            below |= {image.path: deeper[0]} if deeper else {}
    return below


def _without_parts(names: list[str]) -> list[str]:
    return [name for name in names if label_key(name) not in _PARTS]


def _look_like_people(below: dict[str, str], images: list[Image]) -> bool:
    """Folders that recur under other labels are numbers or planes, and a few are batches."""
    pairs = {(label_key(image.label), below[image.path]) for image in images if image.path in below}
    names = set(below.values())
    enough = len(names) >= 4 * len({label for label, _ in pairs})
    return 2 * len(below) > len(images) and enough and len(pairs) <= 1.1 * len(names)
