"""One DICOM series to one NIfTI file, through dcm2niix."""

import re
import signal
import subprocess
from pathlib import Path

import dcm2niix

from neurokan.cohort.machine import require_free_space
from neurokan.errors import ScanError
from neurokan.preprocess.series import check_slices, read_headers
from neurokan.space.volume import SYNTHETIC_MARK

# How dcm2niix ends on bad input. Other codes and signals are about the machine.
_BAD_INPUT = {
    1: "dcm2niix could not read the series; a file may be cut short",
    2: "the folder holds no DICOM images",
    4: "a DICOM file is corrupt",
    8: "dcm2niix could convert only part of the folder",
    10: "the series has incomplete volumes",
    **{
        -crash: f"dcm2niix crashed on the series ({crash.name}); download it again, or give it as NIfTI"
        for crash in (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE)
    },
}
# It ends so on these faults of the machine too, and removes the file that it could not write.
_BAD_MACHINE = re.compile(
    r"(?i)unable to write.*|memory (exhausted|allocation failed)|(not enough|failed to allocate) memory"
    r"|std::bad_alloc"
)
# It writes an overlay or a phase image as a volume of its own.
_NO_SCAN = re.compile(r"_(ROI\d+|ph)(?![A-Za-z])")


def convert_series(series: Path, empty_folder: Path) -> tuple[Path, bool]:
    """The NIfTI file, and whether the series is marked as synthetic."""
    headers = read_headers(series)
    options = ["-g", "i", "-d", "0", "-z", "n", "-b", "n", "-f", "scan", "-o", str(empty_folder)]
    result = subprocess.run([dcm2niix.bin, *options, series.absolute()], capture_output=True, check=False)
    output = (result.stdout + result.stderr).decode(errors="replace")
    if fault := _BAD_MACHINE.search(output):
        raise OSError(f"dcm2niix failed: {fault[0]}")
    require_free_space(empty_folder)
    if result.returncode in _BAD_INPUT:
        raise ScanError(_BAD_INPUT[result.returncode])
    result.check_returncode()
    check_slices(headers)
    if re.search("Interslice distance varies|Missing images", output):
        raise ScanError("the series has missing slices, or a file is cut short; download it again")
    volumes = [file for file in empty_folder.glob("*.nii") if not _NO_SCAN.search(file.name)]
    if len(volumes) != 1:
        raise ScanError(f"the folder converts to {len(volumes)} magnitude volumes; keep one T1 in it")
    return volumes[0], any(header.get("ImageComments") == SYNTHETIC_MARK for header in headers)
