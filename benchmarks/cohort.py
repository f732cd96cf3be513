"""Reading a generated ADNI download with 12 series for each person, unpacked and zipped."""

import io
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.timing import Row, through_both, timed
from neurokan.phantom.adni import HISTORIES, Participant, participant, write_tables
from neurokan.phantom.dicom import dicom_slices
from neurokan.space.volume import Volume
from neurokan.tables import read_tsv

VISITS, ZIPS = 3, 10
SLICES = 10  # in a series; real ones have about 170
SERIES = ("MPRAGE", "MPRAGE_Repeat", "Localizer", "Sagittal_3D_FLAIR")


def files_of(number: int, person: Participant, slices: int) -> Iterator[tuple[str, bytes]]:
    """Indexing reads one header from each chosen series, so the other slices can be empty."""
    header = next(
        dicom_slices(Volume(np.zeros((1, 8, 8), np.int16), np.eye(4)), person.subject, person.tesla)
    )
    for index in range(VISITS * len(SERIES)):
        year, series = divmod(index, len(SERIES))
        path = person.file(SERIES[series], 100 * number + index, "#.dcm", year)
        for place in range(1, slices + 1):
            yield path.replace("#", str(place)), header if not index and place in (1, 100) else b""


def write_download(folder: Path, people: list[Participant], slices: int, zipped: bool) -> None:
    write_tables(folder, people, seed=0)
    for part in range(ZIPS):
        with zipfile.ZipFile(folder / f"{part}.zip" if zipped else io.BytesIO(), "w") as archive:
            for number in range(part, len(people), ZIPS):
                for path, content in files_of(number, people[number], slices):
                    if zipped:
                        archive.writestr(path, content)
                    else:
                        (folder / path).parent.mkdir(parents=True, exist_ok=True)
                        (folder / path).write_bytes(content)


def rows(scratch: Path) -> Iterator[Row]:
    yield Row("--help", "", timed(sys.executable, "-m", "neurokan", "--help").seconds)
    for count, zipped in ((100, False), (2500, False), (2500, True)):
        labels, folder = [*HISTORIES] * (count // len(HISTORIES)), scratch / f"{count}-{zipped}"
        people = [participant(number, HISTORIES[label], number // 4) for number, label in enumerate(labels)]
        write_download(images := folder / "images", people, SLICES, zipped)
        own, bare = through_both("cohort", folder, {"images": str(images)})
        found = read_tsv(folder / "neurokan/cohort/scans.tsv").set_index("subject")["label"].to_dict()
        if found != {person.subject: label for person, label in zip(people, labels, strict=True)}:
            sys.exit("The cohort is wrong.")
        floor = ("", None) if zipped else ("find", timed("find", images).seconds)
        size = f"{count:,} people, {'zipped' if zipped else 'unpacked'}"
        yield Row("cohort", size, own.seconds, bare.seconds, *floor)
