"""Check from its headers that a DICOM series is whole. dcm2niix exits 0 on one that is not."""

import io
import math
import re
import struct
import warnings
from pathlib import Path

import numpy as np
import pydicom
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.uid import DeflatedExplicitVRLittleEndian

from neurokan.cohort.machine import raise_machine_fault
from neurokan.errors import ScanError
from neurokan.limits import MAX_SCAN_GB, MAX_SERIES_FILES, MAX_VOXELS

MIN_EXTENT_MM = 125  # no adult brain fits in less, in any direction
_TOLERANCE = 0.2  # of the usual step between slices
# Slices in the acquisition: the standard's tag, then each maker's own.
_COUNT_TAGS = {"": (0x0020, 0x1002), "GE": (0x0021, 0x104F), "PHILIPS": (0x2001, 0x1018)}
_SIEMENS_PROTOCOL = (0x0029, 0x1020)
_DAMAGE = (OSError, EOFError, ValueError, TypeError, NotImplementedError, struct.error, BytesLengthException)
_HEADER_BYTES = 2**25  # that of a multi-frame file has a few megabytes
_SHAPE = ("Rows", "Columns", "NumberOfFrames")
_TAGS = [
    *_COUNT_TAGS.values(), _SIEMENS_PROTOCOL, "SOPInstanceUID", "SeriesInstanceUID", "InstanceNumber",
    "ImagePositionPatient", "ImageOrientationPatient", "ImageType", "Manufacturer", "MRAcquisitionType",
    "ImageComments", *_SHAPE,
]  # fmt: skip


def check_files(sizes: list[int]) -> None:
    """The sizes of one scan's files, on disk or in a zip."""
    if len(sizes) > MAX_SERIES_FILES:
        raise ScanError(f"its folder is above the limit of {MAX_SERIES_FILES:,} files; keep one series in it")
    if sum(sizes) > MAX_SCAN_GB * 1e9:
        raise ScanError(f"it is above the limit of {MAX_SCAN_GB} GB, unpacked")


def read_headers(series: Path) -> list[pydicom.Dataset]:
    """Of each slice once. A multi-frame file has no position of its own, and is left to dcm2niix."""
    files = sorted(filter(Path.is_file, series.iterdir()))
    check_files([file.stat().st_size for file in files])
    headers, voxels = {}, 0
    for file in files:
        try:
            header = _read_header(file)
            voxels += math.prod(max(1, int(header.get(name) or 1)) for name in _SHAPE)
            if header.get("ImagePositionPatient") and header.get("ImageOrientationPatient"):
                place = np.reshape([*header.ImagePositionPatient, *header.ImageOrientationPatient], 9)
                headers[str(header.get("SOPInstanceUID", file)), place.astype(float).tobytes()] = header
        except InvalidDicomError:
            continue
        except PermissionError as error:
            raise ScanError("a DICOM file may not be read; check its permissions") from error
        except _DAMAGE as error:
            raise_machine_fault(error)
            raise ScanError("a DICOM file is damaged or cut short; download the series again") from error
        if voxels > MAX_VOXELS:
            raise ScanError(f"the series is above the limit of {MAX_VOXELS:,} voxels")
    return list(headers.values())


def _read_header(file: Path) -> pydicom.Dataset:
    # From memory, where a damaged length cannot make pydicom ask for gigabytes.
    with file.open("rb") as stream:
        start = stream.read(_HEADER_BYTES)
    if DeflatedExplicitVRLittleEndian.encode() in start[:1024]:  # pydicom would unpack it, whatever its size
        raise ScanError("the DICOM files are deflated, which dcm2niix cannot read; export them uncompressed")
    with warnings.catch_warnings(action="ignore"):
        header = pydicom.dcmread(io.BytesIO(start), stop_before_pixels=True, specific_tags=_TAGS)  # type: ignore[arg-type]
        header.decode()  # values are parsed only now
    header.buffer = None
    return header


def check_slices(headers: list[pydicom.Dataset]) -> None:
    if len(headers) < 3 or len({header.get("SeriesInstanceUID") for header in headers}) > 1:
        return  # what it converts to says more
    normal = np.cross(*np.reshape(np.array(headers[0].ImageOrientationPatient, float), (2, 3)))
    places = np.array([header.ImagePositionPatient for header in headers], float) @ normal
    numbers = [int(headers[at].get("InstanceNumber") or 0) for at in places.argsort(kind="stable")]
    steps = np.diff(np.sort(places))
    usual = np.median(steps)
    if usual < 0.01:
        raise ScanError("the series has several images at each position; one 3D volume is needed")
    faults = []
    for at in np.flatnonzero(abs(steps - usual) > _TOLERANCE * usual)[:3]:
        pair = "slices {} and {}".format(*sorted(numbers[at : at + 2]))
        same = steps[at] < _TOLERANCE * usual
        faults.append(f"{pair} at one position" if same else f"a gap of {steps[at]:.3g} mm between {pair}")
    if faults:
        raise ScanError(
            f"the series has missing or unevenly spaced slices: {', '.join(faults)}, "
            f"where the others are {usual:.3g} mm apart; download it again"
        )
    if len(headers) < (declared := _declared_count(headers[0])):
        raise ScanError(
            f"the series has missing slices at one end: {len(headers)} of {declared} are there; "
            "download it again"
        )


def check_extent(extent_mm: float) -> None:
    if extent_mm < MIN_EXTENT_MM:
        raise ScanError(
            f"the series spans only {extent_mm:.0f} mm, so it has missing slices or is no whole head; "
            "download it again"
        )


def _declared_count(header: pydicom.Dataset) -> int:
    """The least that any tag promises, as one may count echoes too. A reformat keeps its parent's tags."""
    if "DERIVED" in header.get("ImageType", []):
        return 0
    maker = str(header.get("Manufacturer", "")).upper()
    counts = [
        header[tag].value for name, tag in _COUNT_TAGS.items() if maker.startswith(name) and tag in header
    ]
    if (
        maker.startswith("SIEMENS")
        and header.get("MRAcquisitionType") == "3D"
        and _SIEMENS_PROTOCOL in header
    ):
        protocol = header[_SIEMENS_PROTOCOL].value or b""
        counts += map(int, re.findall(rb"sKSpace\.lImagesPerSlab\s*=\s*(\d+)", protocol))
    return min((count for count in counts if isinstance(count, int) and count > 0), default=0)
