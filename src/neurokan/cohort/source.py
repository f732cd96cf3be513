"""Where an image lies. Per-scan jobs import this, so it knows nothing of layouts or labels."""

from pydantic import BaseModel

from neurokan.cohort.excerpt import Excerpt


class Place(BaseModel):
    path: str
    """A file or a DICOM folder: from the images' root, or from the top of `archive`."""
    archive: str = ""
    checksum: int = 0
    """From the archive's own list, so that planning need not open it."""
    excerpt: Excerpt | None = None
    """Where that list has its folder, so that a job need not read it all."""


class Source(BaseModel):
    image: str
    """Its name in the tables."""
    places: list[Place]
    """Several where a series is split over zips or folders. Of two files with one name, the first counts."""
    ending: str = ""
    """Only the slices named so belong to it, in a folder that holds several images."""
