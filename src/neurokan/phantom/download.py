"""Synthetic heads stored as ADNI delivers them, with the defects that a real download has."""

import threading
import zipfile
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from neurokan.phantom.adni import HISTORIES, Participant, participant, write_tables
from neurokan.phantom.dicom import dicom_slices
from neurokan.space.volume import Volume, save_volume

_ZIP = "second part.zip"
_DESCRIPTIONS = {
    "ADNI1": "MPR__GradWarp__B1_Correction__N3",
    "ADNI2": "MT1__GradWarp__N3m",
    "ADNI3": "Accelerated_Sagittal_MPRAGE",
    "ADNI4": "Accelerated_Sagittal_MPRAGE__MSV21_",
}
_LOST_SLICE = 30


class Download:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._participants: dict[int, Participant] = {}
        self._zip_lock = threading.Lock()

    def add(self, number: int, label: str, scan: Volume) -> tuple[str, str]:
        """Store a scan; return the subject and the path. Each label gets the same phases and sites."""
        person = self._participants[number] = participant(number, HISTORIES[label], number // len(HISTORIES))
        image_id = 10 * (number + 1)
        self._dicom(person, "Localizer", image_id + 1, scan.coarsened(40))
        if number == 0:  # the first try lost a slice, so the repeat must be used
            self._dicom(person, "MPRAGE", image_id + 2, scan, lost=[_LOST_SLICE])
            return person.subject, self._dicom(person, "MPRAGE_Repeat", image_id, scan)
        if person.phase in ("ADNI3", "ADNI4"):
            return person.subject, self._dicom(person, _DESCRIPTIONS[person.phase], image_id, scan)
        path = person.file(_DESCRIPTIONS[person.phase], image_id, ".nii")
        save_volume(self._folder / path, scan)
        (self._folder / f"ADNI/ADNI_{person.subject}_S{image_id + 7}_I{image_id}.xml").write_text(
            f'<idaxs><protocol term="Field Strength">{person.tesla}</protocol></idaxs>\n'
        )
        return person.subject, path

    def finish(self, scan: Volume, seed: int) -> None:
        """Add the people who cannot be used, each for another cause, and write the tables."""
        first, small = len(self._participants), scan.coarsened(8)
        # Unknown to the tables; reverted; followed too briefly; no T1; a file cut short; withdrawn.
        histories = ("", "mnmd", "mm", "nnn", "ddd", "nn")
        *others, no_t1, cut, withdrawn = (participant(first + n, past, n) for n, past in enumerate(histories))
        withdrawn = replace(withdrawn, subject="381_S_10999", phase="ADNI4")
        for number, person in enumerate([*others, withdrawn], first + 1):
            self._dicom(person, "MPRAGE", 10 * number, small)
        self._dicom(no_t1, "Localizer", 1, scan.coarsened(40))
        path = self._folder / cut.file(_DESCRIPTIONS["ADNI1"], 2, ".nii")
        save_volume(path, small)
        path.write_bytes(path.read_bytes()[:5000])
        usable = [self._participants[number] for number in range(first)]
        write_tables(self._folder / "tables", [*usable, *others, no_t1, cut, withdrawn], seed)

    def _dicom(
        self, person: Participant, description: str, image_id: int, scan: Volume, lost: Collection[int] = ()
    ) -> str:
        """ADNI4's series are left in a zip."""
        slices = dicom_slices(scan.with_data(scan.data.astype("int16")), f"I{image_id}", person.tesla)
        files = {
            person.file(description, image_id, f"{number}.dcm"): content
            for number, content in enumerate(slices, 1)
            if number not in lost
        }
        if person.phase == "ADNI4":
            with self._zip_lock, zipfile.ZipFile(self._folder / _ZIP, "a") as archive:
                for path, content in files.items():
                    archive.writestr(zipfile.ZipInfo(path), content)
        else:
            for path, content in files.items():
                (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
                (self._folder / path).write_bytes(content)
        return next(iter(files)).rpartition("/")[0]
