"""`neurokan cohort` on a generated ADNI download of 2,500 people and 30,000 series, unpacked and zipped.

The argument is the number of slices in a series; real ones have about 170.
"""

import io
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from neurokan.phantom.adni import HISTORIES, Participant, participant, write_tables
from neurokan.phantom.dicom import dicom_slices
from neurokan.space.volume import Volume
from neurokan.tables import read_tsv

PEOPLE, VISITS, ZIPS = 2500, 3, 10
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


def main(slices: int = 10) -> None:
    labels = [*HISTORIES] * (PEOPLE // len(HISTORIES))
    people = [participant(number, HISTORIES[label], number // 4) for number, label in enumerate(labels)]
    print(f"neurokan cohort: {PEOPLE} people, {PEOPLE * VISITS * len(SERIES)} series of {slices} slices")
    print(f"{'':24}{'first run, s':>14}{'second run, s':>15}")
    for name, zipped in (("folders", False), (f"{ZIPS} zips", True)):
        with tempfile.TemporaryDirectory() as scratch:
            images, out, seconds = Path(scratch, "images"), Path(scratch, "out"), []
            write_download(images, people, slices, zipped)
            for _ in range(2):
                started = time.perf_counter()
                command = [sys.executable, "-m", "neurokan", "cohort", f"--images={images}", f"--out={out}"]
                subprocess.run(command, check=True, capture_output=True)
                seconds.append(time.perf_counter() - started)
            found = read_tsv(out / "cohort/scans.tsv").set_index("subject")["label"].to_dict()
            if found != {person.subject: label for person, label in zip(people, labels, strict=True)}:
                sys.exit("The cohort is wrong.")
        print(f"{name:24}{seconds[0]:14.1f}{seconds[1]:15.1f}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
