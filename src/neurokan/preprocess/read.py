"""Read a user's scan, or say why it cannot be used."""

import gzip
import math
import re
import tempfile
import zlib
from pathlib import Path

import nibabel as nib
import numpy as np

from neurokan.errors import ScanError
from neurokan.preprocess.dicom import convert_series
from neurokan.preprocess.slices import check_extent
from neurokan.space.volume import Volume, is_synthetic

MAX_VOXELS = 200_000_000
VOXEL_MM_RANGE = (0.1, 10.0)

_OASIS_SCAN = re.compile(r"OAS1_\d{4}_MR\d_mpr(-\d+_anon|_n\d_anon_sbj_111)\.(hdr|img)")
_DAMAGE = (EOFError, ValueError, gzip.BadGzipFile, zlib.error, nib.spatialimages.HeaderDataError)


def read_scan(source: Path) -> Volume:
    """A NIfTI or Analyze file, or a folder with one DICOM series, as float32 on its own grid."""
    if not source.is_dir():
        return _read_nifti(source)
    with tempfile.TemporaryDirectory() as folder:
        converted, synthetic = convert_series(source, Path(folder))
        scan = _read_nifti(converted)
    check_extent(min(scan.grid.voxel_mm * scan.data.shape))
    return Volume(scan.data, scan.affine, synthetic)


def _read_nifti(path: Path) -> Volume:
    try:
        image = nib.load(path, mmap=False)
        if isinstance(image, nib.AnalyzeImage) and not isinstance(image, nib.Nifti1Pair):
            image = _oriented(image, path.name)
        if not isinstance(image, nib.Nifti1Pair):
            raise nib.filebasedimages.ImageFileError
        _check_header(image)
        data = image.get_fdata(dtype=np.float32).reshape(image.shape[:3])
    except (FileNotFoundError, PermissionError) as error:
        raise ScanError("the file does not exist or may not be read; check its path") from error
    except nib.filebasedimages.ImageFileError as error:
        raise ScanError("not a NIfTI image; give a .nii or .nii.gz file, or a DICOM folder") from error
    except (*_DAMAGE, OSError) as error:
        # nibabel reports a short file as an OSError with no number; one with a number is the machine's.
        if getattr(error, "errno", None):
            raise
        raise ScanError("the file is damaged or cut short; download it again") from error
    np.nan_to_num(data, copy=False, posinf=0, neginf=0)
    if data.min() == data.max():
        raise ScanError("the image is blank: every voxel has the same value")
    return Volume(data, image.affine, is_synthetic(image.header))


def _oriented(image: nib.AnalyzeImage, name: str) -> nib.Nifti1Image:
    """Analyze stores no orientation. That of OASIS-1's scans is known: anterior, superior, left."""
    if not _OASIS_SCAN.fullmatch(name):
        raise ScanError("an Analyze file has no orientation, so left and right are unknown; give NIfTI")
    axes = np.array([[0, 0, -1], [1, 0, 0], [0, 1, 0]]) * image.header.get_zooms()[:3]
    affine = nib.affines.from_matvec(axes, -axes @ np.subtract(image.shape[:3], 1) / 2)
    return nib.Nifti1Image(image.dataobj, affine)


def _check_header(image: nib.Nifti1Pair) -> None:
    shape = "×".join(map(str, image.shape))
    if len(image.shape) < 3 or min(image.shape[:3]) < 2 or math.prod(image.shape[3:]) != 1:
        raise ScanError(f"the image is {shape}; one 3D volume is needed")
    if math.prod(image.shape) > MAX_VOXELS:
        raise ScanError(f"the image is {shape}, above the limit of {MAX_VOXELS:,} voxels")
    if image.get_data_dtype().kind not in "iuf":
        raise ScanError("the voxels are colours or complex numbers; a magnitude image is needed")
    if not (image.header["sform_code"] or image.header["qform_code"]):
        raise ScanError("the header has no orientation, so left and right are unknown; convert it again")
    voxel_mm = nib.affines.voxel_sizes(image.affine)
    if not all(VOXEL_MM_RANGE[0] <= size <= VOXEL_MM_RANGE[1] for size in voxel_mm):
        sizes = "×".join(f"{size:.3g}" for size in voxel_mm)
        raise ScanError(f"voxels of {sizes} mm are impossible for a T1 scan; correct the header")
    if not np.isfinite(image.affine).all() or abs(np.linalg.det(image.affine[:3, :3] / voxel_mm)) < 0.5:
        raise ScanError("the header's axes are degenerate; convert the scan again")
