"""Slice images in class folders: their labels, and whose they are."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from neurokan.cohort.clinical.find import Clinical
from neurokan.cohort.clinical.own import IMAGE_COLUMNS, SUBJECT_COLUMNS, subject_in
from neurokan.cohort.index import BY_FOLDERS, BY_IDS, BY_LIKENESS, BY_TABLE
from neurokan.cohort.layouts.folder import LabelFolders, with_paths
from neurokan.cohort.layouts.image import Image
from neurokan.cohort.likeness import group_by_likeness
from neurokan.cohort.listing import PICTURE_SUFFIXES, TABLE_SUFFIXES, File, Member, ends_with
from neurokan.cohort.names import name_key, person_key, subject_in_path
from neurokan.cohort.table import Kind, Table, read_tables
from neurokan.cohort.tasks import label_key, stage_named

_WHOSE = Kind("images", [SUBJECT_COLUMNS, IMAGE_COLUMNS], {*SUBJECT_COLUMNS, *IMAGE_COLUMNS})
# Such folders are passed over: nothing says that they keep people apart.
_PARTS = ("train", "training", "test", "testing", "val", "valid", "validation")


def find_pictures(files: Sequence[File]) -> list[Image]:
    """Each with its path as its subject. A zip beside pictures is most likely where those came from."""
    pictures = [file for file in files if ends_with(file.name, PICTURE_SUFFIXES)]
    zipped = [file for file in pictures if isinstance(file, Member)]
    unpacked = [file for file in pictures if not isinstance(file, Member)]
    chosen = unpacked if len(unpacked) >= len(zipped) else zipped
    return [Image(path, "", path, [file]) for path, file in with_paths(chosen)]


def slices_with_subjects(
    source: Path, images: list[Image], files: Sequence[File], labels: Collection[str], clinical: Clinical
) -> tuple[list[Image], str]:
    """Also what told the subjects. Any table among `files` may; an image without one is unusable."""
    below = _label(images, labels, guess=not clinical.charts)
    by_table = dict(_listed(images, files))
    by_id = {image.path: found for image in images if (found := _named(image.path, clinical.charts))}
    if by_table:
        subjects, told_by, lack = by_table, BY_TABLE, "not in the table of images"
    elif 2 * len(by_id) > len(images):
        subjects, told_by, lack = by_id, BY_IDS, "no subject's id is in its name"
    elif _look_like_people(below, images):
        subjects, told_by, lack = below, BY_FOLDERS, "not in a subject's folder"
    else:
        subjects, told_by, lack = group_by_likeness(source, images), BY_LIKENESS, "like no other image"
    for image in images:
        if image.path in subjects:
            image.subject = subjects[image.path]
        else:
            image.unusable = image.unusable or lack
    return images, told_by


def _label(images: list[Image], labels: Collection[str], guess: bool) -> dict[str, str]:
    """Label each image by its class folder, and return the folder below that, where it has one."""
    names = {
        image.path: [name for name in image.path.split("/") if label_key(name) not in _PARTS]
        for image in images
    }
    folders = {name for own in names.values() for name in own[:-1]}
    known = [*labels, *filter(stage_named, folders)]
    label_folders = LabelFolders(map("/".join, names.values()), known)
    depths = {path: label_folders.depth(own) for path, own in names.items()}
    if guess and max(depths.values()) < 0:  # the first level at which the folders differ
        levels = zip(*(own[:-1] for own in names.values() if own[:-1]), strict=False)
        first = next((at for at, level in enumerate(levels) if len(set(level)) > 1), -1)
        depths = {path: first if len(own) > first + 1 else -1 for path, own in names.items()}
    below: dict[str, str] = {}
    for image in images:
        if (at := depths[image.path]) >= 0:
            image.label, *deeper, _ = names[image.path][at:]
            below |= {image.path: deeper[0]} if deeper else {}
    return below


def _look_like_people(below: dict[str, str], images: list[Image]) -> bool:
    """Folders that recur under other labels are numbers or planes, and a few are batches."""
    pairs = {(label_key(image.label), below[image.path]) for image in images if image.path in below}
    names = set(below.values())
    enough = len(names) >= 4 * len({label for label, _ in pairs})
    return 2 * len(below) > len(images) and enough and len(pairs) <= 1.1 * len(names)


def _named(path: str, people: Collection[str]) -> str:
    folders = (name for name in path.split("/")[:-1] if person_key(name) in people)
    return subject_in_path(path) or next(folders, "")


def _listed(images: list[Image], files: Sequence[File]) -> Iterator[tuple[str, str]]:
    """Paths with their subjects. A table's paths may start from a folder above or below."""
    ending_in = defaultdict(list)
    for image in images:
        for ending in _endings(image.path):
            ending_in[ending].append(image.path)
    subject_of: dict[str, str] = {}
    for table in _tables(files):
        image_column, subject_column = table.first_of(*IMAGE_COLUMNS), table.first_of(*SUBJECT_COLUMNS)
        for line, row in table.rows.items():
            endings = _endings(row[image_column].replace("\\", "/").removeprefix("./"))
            whole = (ending for ending in endings if name_key(ending_in.get(ending, [""])[0]) == ending)
            paths = ending_in.get(endings[0]) or ending_in.get(next(whole, ""), [])
            if len(paths) > 1:
                table.refuse(line, f"this may be {paths[0]} or {paths[1]}. Give the folders too.")
            for path in paths:
                subject = subject_in(table, line, subject_column)
                if name_key(subject_of.setdefault(path, subject)) != name_key(subject):
                    table.refuse(line, f"{path} is already listed for {subject_of[path]}. Keep one.")
    yield from subject_of.items()


def _tables(files: Sequence[File]) -> Iterator[Table]:
    for file in files:
        yield from read_tables(file, [_WHOSE]) if ends_with(file.name, TABLE_SUFFIXES) else []


def _endings(path: str) -> list[str]:
    names = name_key(path).split("/")
    return ["/".join(names[start:]) for start in range(len(names))]
