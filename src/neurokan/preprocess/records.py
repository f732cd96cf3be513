"""What became of a scan in one job. Each job takes over the record of the job before."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from neurokan.errors import ScanError
from neurokan.files import write_text


class Findings(BaseModel):
    """What is known of the scan so far."""

    reason: str = ""
    """Empty unless the scan failed."""
    note: str = ""
    passed_over: list[str] = []
    """Why each candidate before the one that was used failed."""
    source_sha256: str = ""
    """Of the scan as converted, in RAS order."""
    synthetic: bool = False
    scores: dict[str, float] = {}
    shape: list[int] = []
    affine: list[list[float]] = []
    """With `shape`, the scan's grid, and in the end the cached volume's."""
    to_template: list[list[float]] = []
    picture: Path | None = None
    volume: Path | None = None
    sha256: str = ""
    """Of the cached voxels."""


class Record(Findings):
    """A job's declared output. It exists whether or not the scan was usable, so the others can go on."""

    files: dict[Path, str] = {}
    """What the job wrote, with digests, so that the record changes when they do."""
    suspects: dict[Path, int] = {}
    """Damaged zips with their times, and missing files. The job runs again when one is replaced or there."""

    def follow(self, earlier: Path) -> Path:
        """Take over an earlier job's findings, and fail if it failed. Returns the image that it left."""
        found = read_record(earlier)
        for name in Findings.model_fields:
            setattr(self, name, getattr(found, name))
        if self.reason:
            raise ScanError(self.reason)
        return image_of(earlier)


def image_of(record: Path) -> Path:
    """Where a job leaves its image for the next."""
    return record.with_suffix(".nii.gz")


def read_record(path: Path) -> Record:
    return Record.model_validate_json(path.read_bytes())


@contextmanager
def recording(path: Path, *others: Path) -> Iterator[Record]:
    """Save the record unless the machine fails. The job may write its image and `others`, and no more."""
    files = [image_of(path), *others]

    def remove_files() -> None:
        for file in files:
            file.unlink(missing_ok=True)

    remove_files()
    record = Record()
    try:
        yield record
    except ScanError as error:
        record.reason = str(error)
    except BaseException:
        remove_files()
        raise
    record.files = {file: hashlib.sha256(file.read_bytes()).hexdigest() for file in files if file.exists()}
    write_text(path, record.model_dump_json(indent=2))
