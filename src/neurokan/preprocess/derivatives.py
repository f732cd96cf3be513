"""The names of a scan's files under `preprocessed/`, and the record of what became of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from neurokan.errors import ScanError
from neurokan.files import write_text


@dataclass(frozen=True)
class Derivatives:
    root: Path
    name: str
    """Such as `sub-01_ses-2`."""

    def _file(self, suffix: str) -> Path:
        return self.root.joinpath(*self.name.split("_"), "anat", f"{self.name}_{suffix}")

    @property
    def mask(self) -> Path:
        return self._file("desc-brain_mask.nii.gz")

    @property
    def matrix(self) -> Path:
        return self._file("from-T1w_to-MNI152NLin2009aSym_mode-image_xfm.txt")

    @property
    def volume(self) -> Path:
        return self._file("space-MNI152NLin2009aSym_desc-crop_T1w.nii.gz")

    @property
    def picture(self) -> Path:
        return self._file("desc-qc_T1w.jpg")


class Record(BaseModel):
    """A job's declared output. It exists whether or not the scan was usable, so the others can go on."""

    reason: str = ""
    """Empty unless the scan failed."""
    passed_over: list[str] = []
    """Why each candidate before the one that was used failed."""
    suspects: dict[Path, int] = {}
    """Damaged zips, with their times. The job runs again when one is replaced."""
    source_sha256: str = ""
    """Of the scan as converted, in RAS order."""
    files: list[Path] = []
    scores: dict[str, float] = {}
    synthetic: bool = False
    shape: list[int] = []
    affine: list[list[float]] = []
    sha256: str = ""
    """Of what the job made, so that the record changes when that does."""

    def follow(self, earlier: "Record") -> None:
        """Take over what the stage before found out about the scan, and fail if it failed."""
        self.passed_over, self.source_sha256 = earlier.passed_over, earlier.source_sha256
        if earlier.reason:
            raise ScanError(earlier.reason)


def read_record(path: Path) -> Record:
    return Record.model_validate_json(path.read_bytes())


@contextmanager
def recording(path: Path, *stale: Path) -> Iterator[Record]:
    """Remove the `stale` files of an earlier attempt, and save the record unless the machine fails."""
    for file in stale:
        file.unlink(missing_ok=True)
    record = Record()
    try:
        yield record
    except ScanError as error:
        record.reason = str(error)
    record.files = [file for file in stale if file.exists()]
    write_text(path, record.model_dump_json(indent=2))
