"""Tables that say whose each slice image is."""

from collections import defaultdict
from collections.abc import Sequence

from neurokan.cohort.clinical.own import IMAGE_COLUMNS, SUBJECT_COLUMNS, subject_in
from neurokan.cohort.layouts.image import Image
from neurokan.cohort.listing import PICTURE_SUFFIXES, TABLE_SUFFIXES, File, ends_with
from neurokan.cohort.names import name_key
from neurokan.cohort.table import Kind, read_tables

_WHOSE = Kind("images", [SUBJECT_COLUMNS, IMAGE_COLUMNS], {*SUBJECT_COLUMNS, *IMAGE_COLUMNS, "label"})


def listed_subjects(images: list[Image], files: Sequence[File]) -> dict[str, str]:
    """By path. An image without a label takes its row's.

    A table's paths may start from a folder above or below, and may lack the extension.
    """
    ending_in, whole = defaultdict(list), defaultdict(list)
    for image in images:
        whole[_endings(image.path)[0]].append(image)
        for ending in _endings(image.path):
            ending_in[ending].append(image)
    tables = [
        one for file in files if ends_with(file.name, TABLE_SUFFIXES) for one in read_tables(file, [_WHOSE])
    ]
    subject_of: dict[str, str] = {}
    for table in tables:
        image_column, subject_column = table.first_of(*IMAGE_COLUMNS), table.first_of(*SUBJECT_COLUMNS)
        for line, row in table.rows.items():
            endings = _endings(row[image_column].replace("\\", "/").removeprefix("./"))
            found = next(filter(None, [*map(whole.get, endings), ending_in.get(endings[0])]), [])
            if len({image.path.rpartition(".")[0] for image in found}) > 1:
                table.refuse(line, f"this may be {found[0].path} or {found[1].path}. Give the folders too.")
            for image in found:
                subject, image.label = (
                    subject_in(table, line, subject_column),
                    image.label or row.get("label", ""),
                )
                if name_key(subject_of.setdefault(image.path, subject)) != name_key(subject):
                    table.refuse(
                        line, f"{image.path} is already listed for {subject_of[image.path]}. Keep one."
                    )
    if tables and not subject_of:
        table.refuse(
            line,
            f"{row[image_column]!r} is no image here, nor is any row's. Write paths like {images[0].path!r}.",
        )
    return subject_of


def _endings(path: str) -> list[str]:
    names = name_key(path.rpartition(".")[0] if ends_with(path, PICTURE_SUFFIXES) else path).split("/")
    return ["/".join(names[start:]) for start in range(len(names))]
