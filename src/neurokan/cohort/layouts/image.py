"""What every layout says of an image that it found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from neurokan.cohort.listing import (
    PICTURE_SUFFIXES,
    File,
    Member,
    ends_with,
    may_be_dicom,
    member_path,
    require_readable,
)
from neurokan.cohort.source import Place, Source


@dataclass
class Image:
    subject: str
    session: str
    path: str
    files: Sequence[File] = ()
    """The file, or one slice from each folder that holds part of the series."""
    ending: str = ""
    label: str = ""
    covariates: dict[str, str] = field(default_factory=dict)
    day: date | None = None
    rank: tuple[Any, ...] | None = None
    """Orders a visit's images, where the layout uses one for each person."""
    unusable: str = ""
    sidecar: File | None = None

    @property
    def is_slice(self) -> bool:
        return ends_with(self.path, PICTURE_SUFFIXES)

    def source(self) -> Source:
        if self.files and isinstance(first := self.files[0], Member):
            require_readable(first.entry, first.root / first.archive)
        places = [_place(file) for file in self.files] or [Place(path=self.path)]
        return Source(image=self.path, places=places, ending=self.ending)


def _place(file: File) -> Place:
    path = member_path(file.entry) if isinstance(file, Member) else file.path
    if may_be_dicom(file.name):
        path = path.rpartition("/")[0]
    if isinstance(file, Member):
        return Place(path=path, archive=file.archive, checksum=file.checksum, excerpt=file.excerpt)
    return Place(path=path)
