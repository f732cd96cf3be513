"""The scans that the user's own table lists."""

from neurokan.cohort.cells import read_dates
from neurokan.cohort.clinical.own import IMAGE_COLUMNS, covariates, subject_in
from neurokan.cohort.layouts.image import Image
from neurokan.cohort.listing import File
from neurokan.cohort.table import Kind, require_tables
from neurokan.errors import InputError

_SCANS = Kind("scans", [["subject"], IMAGE_COLUMNS])


def read_listed(file: File, with_dates: bool) -> list[Image]:
    images = []
    for table in require_tables(file, _SCANS, "the columns subject and image"):
        days = read_dates(table, "date") if with_dates else {}
        column = table.first_of(*IMAGE_COLUMNS)
        for line, row in table.rows.items():
            path = row[column].replace("\\", "/")
            image = Image(subject_in(table, line, "subject"), row.get("session", ""), path)
            image.label, image.day = row.get("label", ""), days.get(line)
            image.covariates = covariates(table, line, but=("subject", "session", column, "label"))
            image.unusable = "" if path else "no image is named"
            images.append(image)
    if not any(image.path and (file.root / image.path).exists() for image in images):
        raise InputError(
            f"None of the images in {file} exists; the first is {images[0].path!r}. "
            "Give paths relative to the table's folder."
        )
    return images
