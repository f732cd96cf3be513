"""A scan's field strength, from a DICOM header, a BIDS sidecar or ADNI's XML."""

import re

from neurokan.cohort.cells import number
from neurokan.cohort.layouts.image import Image
from neurokan.cohort.listing import ZIP_DAMAGE, may_be_dicom
from neurokan.cohort.machine import raise_machine_fault

_HEAD_BYTES = 2**16
# Tag (0018,0087) with explicit or implicit VR. Parsing whole headers would take most of the indexing.
_IN_DICOM = re.compile(rb"\x18\x00\x87\x00(?:DS.\x00|.\x00\x00\x00)\s*([\d.]+)", re.DOTALL)
_IN_SIDECAR = re.compile(rb'"(?:MagneticFieldStrength"\s*:\s*|Field Strength">)([\d.]+)')


def field_strength(image: Image) -> str:
    slices = [(file, _IN_DICOM) for file in image.files[:1] if may_be_dicom(file.name)]
    for file, pattern in [*slices, *([(image.sidecar, _IN_SIDECAR)] if image.sidecar else [])]:
        try:
            with file.open() as stream:
                if found := pattern.search(stream.read(_HEAD_BYTES)):
                    return in_tesla(found[1].decode())
        except (OSError, *ZIP_DAMAGE) as error:
            raise_machine_fault(error)  # a damaged file is for the scan's own job to report
    return ""


def in_tesla(cell: str) -> str:
    """To the nearest half: Siemens reports 2.89 and 1.494, and older GE scanners 15000 gauss."""
    value = number(cell)
    return f"{round(2 * (value / 1e4 if value > 100 else value)) / 2:g}" if value else ""
